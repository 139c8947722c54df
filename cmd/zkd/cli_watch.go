package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/cmd/zkd/internal/znodes"
)

func (t *cliTool) watchCommand() *cobra.Command {
	var children bool
	var count uint
	cmd := t.command(&cobra.Command{
		Use:   "watch PATH",
		Short: "Print a znode's state, and again whenever it changes",
		Long: `Print a znode's state, and again whenever it changes, until interrupted.

The watch outlasts lost connections and sessions. Changes in quick succession
may show as one.`,
		Example: "  zkd cli watch /app/config\n  zkd cli watch /workers --children --json",
		Args:    cobra.ExactArgs(1),
	}, func(_ context.Context, args []string) error {
		return znodes.Watch(t.cmd.Context(), t.zk, args[0], children, count, func(n client.Node) error {
			return cmp.Or(t.printState(n, children), t.out.Flush())
		})
	})
	cmd.Flags().BoolVar(&children, "children", false, "watch the list of children, and not the data")
	cmd.Flags().UintVar(&count, "count", 0, "stop after this many lines; 0 is never")
	completeWords(cmd, "count")
	return cmd
}

func (t *cliTool) printState(state client.Node, children bool) error {
	n := znodes.NodeOf(state.Path, state.Stat)
	switch {
	case state.Err != nil:
		return state.Err
	case !state.Exists:
		return printResult(&t.output, znodes.Node{Path: n.Path, Absent: true}, "%s is absent\n", n.Path)
	case children:
		names := append([]string{}, state.Children...)
		n.Children = &names
		return printResult(&t.output, n, "%s at %v: [%s]\n", n.Path, n.Pzxid, strings.Join(names, ", "))
	}
	return printResult(&t.output, n.WithData(state.Data), "%s at %v, version %d: %s\n", n.Path, n.Mzxid, n.Version, string(state.Data))
}
