package main

import (
	"context"
	"path"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
	"github.com/zkd/zkd/cmd/zkd/internal/znodes"
)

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
			err = printResult(&t.output, znodes.Node{Path: path.Join(parent, names[i])}, "%s\n", names[i])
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

func (t *cliTool) printTree(root string, maxDepth uint) error {
	children := func(path string) ([]string, client.Stat, error) {
		ctx, cancel := t.Patient(t.cmd.Context()) // for each node, since a tree may be large
		defer cancel()
		return t.zk.Children(ctx, path)
	}
	return znodes.Draw(children, root, maxDepth, func(n znodes.Node, line string) error {
		return printResult(&t.output, n, "%s\n", line)
	})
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
			return printResult(&t.output, znodes.NodeOf(args[0], stat).WithData(data), "")
		}
		return t.printData(data, terminal.Is(t.cmd.OutOrStdout()))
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
		n, owner := znodes.NodeOf(args[0], stat), "none"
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
