package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/datadir"
)

// znode is a node in JSON, with the names that zkd snapshot uses.
type znode struct {
	Path     string    `json:"path"`
	Absent   bool      `json:"absent,omitempty"`
	Data     *[]byte   `json:"data,omitempty"`
	Children *[]string `json:"children,omitempty"`
	*nodeStat
}

type nodeStat struct {
	Czxid          datadir.Zxid `json:"czxid"`
	Mzxid          datadir.Zxid `json:"mzxid"`
	Pzxid          datadir.Zxid `json:"pzxid"`
	Ctime          time.Time    `json:"ctime"`
	Mtime          time.Time    `json:"mtime"`
	Version        int32        `json:"version"`
	Cversion       int32        `json:"cversion"`
	Aversion       int32        `json:"aversion"`
	EphemeralOwner string       `json:"ephemeralOwner,omitempty"`
	DataLength     int32        `json:"dataLength"`
	NumChildren    int32        `json:"numChildren"`
}

func znodeOf(path string, s client.Stat) znode {
	stat := nodeStat{
		Czxid: datadir.Zxid(s.Czxid), Mzxid: datadir.Zxid(s.Mzxid), Pzxid: datadir.Zxid(s.Pzxid),
		Ctime: s.Ctime.UTC(), Mtime: s.Mtime.UTC(),
		Version: s.Version, Cversion: s.Cversion, Aversion: s.Aversion,
		DataLength: s.DataLength, NumChildren: s.NumChildren,
	}
	if s.EphemeralOwner != 0 {
		stat.EphemeralOwner = fmt.Sprintf("%#x", uint64(s.EphemeralOwner))
	}
	return znode{Path: path, nodeStat: &stat}
}

// withData gives null and empty data alike as "".
func (n znode) withData(data []byte) znode {
	data = append([]byte{}, data...)
	n.Data = &data
	return n
}

func (t *cliTool) lsCommand() *cobra.Command {
	return t.command(&cobra.Command{
		Use:     "ls [PATH]",
		Short:   "List a znode's children",
		Example: "  zkd cli ls /brokers/ids",
		Args:    cobra.MaximumNArgs(1),
	}, func(ctx context.Context, args []string) error {
		parent := pathOrRoot(args)
		names, _, err := t.zk.Children(ctx, parent)
		for i := 0; i < len(names) && err == nil; i++ {
			err = printResult(&t.output, znode{Path: path.Join(parent, names[i])}, "%s\n", names[i])
		}
		return err
	})
}

func (t *cliTool) treeCommand() *cobra.Command {
	var depth uint
	cmd := t.command(&cobra.Command{
		Use:     "tree [PATH]",
		Short:   "List a znode and all below it",
		Example: "  zkd cli tree\n  zkd cli tree /app --depth 2 --json",
		Args:    cobra.MaximumNArgs(1),
	}, func(_ context.Context, args []string) error { return t.printTree(pathOrRoot(args), depth) })
	cmd.Flags().UintVar(&depth, "depth", 0, "go at most this many levels down; 0 is all")
	completeWords(cmd, "depth")
	return cmd
}

// printTree goes on past nodes that it may not read, and then fails.
func (t *cliTool) printTree(root string, maxDepth uint) error {
	type visit struct {
		path, label    string
		branch, indent string // drawn before this node, and before those below it
		depth          uint
	}
	var denied error
	for stack := []visit{{path: root, label: root}}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		ctx, cancel := t.patient(t.cmd.Context())
		names, stat, err := t.zk.Children(ctx, v.path)
		cancel()
		node := znodeOf(v.path, stat)
		switch {
		case errors.Is(err, client.ErrNoNode) && v.depth > 0:
			continue // deleted meanwhile
		case errors.Is(err, client.ErrNoAuth):
			denied, node, v.label = err, znode{Path: v.path}, v.label+" (permission denied)"
		case err != nil:
			return err
		case stat.EphemeralOwner != 0:
			v.label += " (ephemeral)"
		}
		if err := printResult(&t.output, node, "%s%s\n", v.branch, v.label); err != nil {
			return err
		}
		if v.depth == maxDepth && maxDepth != 0 {
			continue
		}
		branch, indent := "└── ", "    "
		for _, name := range slices.Backward(names) {
			stack = append(stack, visit{path.Join(v.path, name), name, v.indent + branch, v.indent + indent, v.depth + 1})
			branch, indent = "├── ", "│   "
		}
	}
	return denied
}

func (t *cliTool) getCommand() *cobra.Command {
	return t.command(&cobra.Command{
		Use:   "get PATH",
		Short: "Print a znode's data",
		Long: `Print a znode's data.

A terminal gets control characters escaped; a file or a pipe gets the exact bytes.
With --json the data is in base64, beside the Stat.`,
		Example: "  zkd cli get /app/config > config.json",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		data, stat, err := t.zk.Get(ctx, args[0])
		switch {
		case err != nil:
			return err
		case t.json:
			return printResult(&t.output, znodeOf(args[0], stat).withData(data), "")
		}
		return t.printData(data, onTerminal(t.cmd.OutOrStdout()))
	})
}

func (t *cliTool) statCommand() *cobra.Command {
	return t.command(&cobra.Command{
		Use:     "stat PATH",
		Short:   "Print a znode's Stat, or fail if there is no such node",
		Example: "  zkd cli stat /controller --json | jq .ephemeralOwner",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		exists, stat, err := t.zk.Exists(ctx, args[0])
		if err != nil {
			return err
		}
		if !exists {
			return &client.OpError{Op: "stat", Path: args[0], Index: -1, Err: client.ErrNoNode}
		}
		n, owner := znodeOf(args[0], stat), "none"
		if n.EphemeralOwner != "" {
			owner = "session " + n.EphemeralOwner
		}
		return printResult(&t.output, n, `owner:    %s
created:  %v at %s
data:     %d bytes, version %d, set by %v at %s
children: %d, version %d, changed by %v
acl:      version %d
`, owner, n.Czxid, n.Ctime.Format(timeLayout), n.DataLength, n.Version, n.Mzxid, n.Mtime.Format(timeLayout),
			n.NumChildren, n.Cversion, n.Pzxid, n.Aversion)
	})
}
