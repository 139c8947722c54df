package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/cmd/zkd/internal/probe"
	"github.com/zkd/zkd/cmd/zkd/internal/remote"
	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
)

type statusTool struct{ remoteTool }

func statusCommand() *cobra.Command {
	var t statusTool
	cmd := &cobra.Command{
		Use:   "status [HOST:PORT...]",
		Short: "Show each server's role, epoch, zxid, lag and sessions",
		Long: `Show each server's role, epoch, zxid, lag and sessions. Apache's servers answer too.

It fails unless one of the servers has a quorum behind it.

EPOCH is that of the zxid, so a follower's moves with a new leader's first write.
LAG counts the txns that a member is behind the leader. SESSIONS are the whole
ensemble's, and need mntr in 4lw.commands.whitelist. CLIENTS are the member's own.

The default address is $` + remote.ServerVariable + `, or else 127.0.0.1:2181.`,
		Example: `  zkd status zk1:2181 zk2:2181 zk3:2181
  zkd status zk1,zk2,zk3 --json | jq -r 'select(.role == "leader").address'`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              t.runs(t.run),
	}
	t.register(cmd)
	return cmd
}

func (t *statusTool) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		args = []string{remote.DefaultServers()}
	}
	addrs, err := remote.SplitAddrs(args)
	if err != nil {
		return err
	}
	dial, err := t.Dialer()
	if err != nil {
		return err
	}
	ctx, cancel := t.Patient(cmd.Context())
	defer cancel()
	members := probe.Ensemble(ctx, dial, addrs)
	if err := t.print(members); err != nil {
		return err
	}
	if !slices.ContainsFunc(members, probe.Member.InQuorum) {
		return errors.New("no quorum: none of these servers takes writes")
	}
	return nil
}

func (t *statusTool) print(members []probe.Member) (err error) {
	if t.json {
		for _, m := range members {
			err = errors.Join(err, printResult(&t.output, m, ""))
		}
		return err
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ADDRESS\tROLE\tEPOCH\tZXID\tLAG\tSESSIONS\tCLIENTS\tNODES\tVERSION")
	for _, m := range members {
		fmt.Fprintf(table, "%s\t%s\t", terminal.Escape(m.Address), terminal.Escape(m.Role))
		if m.Figures == nil {
			fmt.Fprintf(table, "-\t-\t-\t-\t-\t-\t(%s)\n", terminal.Escape(m.Problem))
			continue
		}
		fmt.Fprintf(table, "%d\t%v\t%s\t%s\t%d\t%d\t%s\n",
			m.Epoch, m.Zxid, orDash(m.Lag), orDash(m.Sessions), m.Connections, m.Nodes, terminal.Escape(m.Version))
	}
	return table.Flush()
}

func orDash(n *int) string {
	if n == nil {
		return "-"
	}
	return strconv.Itoa(*n)
}
