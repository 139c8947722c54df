package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/server/datadir"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

func logCommand() *cobra.Command {
	return commandGroup("log", "Read, check and compare members' logs, changing nothing",
		logDumpCommand(), logVerifyCommand(), logDiffCommand())
}

func logDumpCommand() *cobra.Command {
	var t offlineTool
	var filter datadir.Filter
	cmd := t.command(&cobra.Command{
		Use:   "dump DATADIR",
		Short: "Print the entries of a log",
		Long: `Print the entries of a log, oldest first, with times in UTC.

Only --json shows data (in base64) and ACLs. Closing a session names no path,
so --path does not show the ephemerals that go with it.`,
		Example: `  zkd log dump /var/lib/zkd
  zkd log dump /var/lib/zkd --from 3:1 --to 3:200 --path /locks
  zkd log dump /var/lib/zkd --json | jq 'select(.op == "closeSession")'`,
		Args: cobra.ExactArgs(1),
	}, func(_ *cobra.Command, args []string) error {
		if filter.To != 0 && filter.To < filter.From {
			return fmt.Errorf("--to %v is before --from %v", filter.To, filter.From)
		}
		return t.folders(args[0]).Dump(filter, func(r datadir.Record) error {
			when := "-"
			if !r.Time.IsZero() {
				when = r.Time.Format(timeLayout)
			}
			return printResult(&t.output, r, "%v %s %s\n", r.Zxid, when, r.Summary)
		})
	})
	t.logDirFlag(cmd)
	zxidFlag(cmd, &filter.From, "from", "the first `zxid` to print, as 3:17 or 0x300000011")
	zxidFlag(cmd, &filter.To, "to", "the last `zxid` to print")
	cmd.Flags().StringVar(&filter.Path, "path", "", "print only what touches this znode or those below it")
	_ = cmd.RegisterFlagCompletionFunc("path", cobra.NoFileCompletions)
	return cmd
}

func logVerifyCommand() *cobra.Command {
	var t offlineTool
	cmd := t.command(&cobra.Command{
		Use:   "verify DATADIR",
		Short: "Check every file of a member, and replay its log",
		Long: `Check a member's epochs, snapshots and log, and replay the log onto the tree.

The exit status is 1 if anything is damaged. A torn tail is not damage.`,
		Example: `  zkd log verify /var/lib/zkd
  zkd log verify /var/lib/zkd --log-dir /mnt/ssd/zkd --json`,
		Args: cobra.ExactArgs(1),
	}, func(_ *cobra.Command, args []string) error {
		v, err := t.folders(args[0]).Verify()
		if err != nil {
			return err
		}
		tail := ""
		if v.Torn {
			tail = ", then a torn tail that a start will cut"
		}
		err = printResult(&t.output, v, `standing:  %s
epochs:    accepted %d, current %d
snapshots: %v
log:       %d entries after %v, up to %v%s
committed: at least %v
tree:      %d nodes, %d sessions, digest %s
`, v.Standing, v.AcceptedEpoch, v.CurrentEpoch, v.Snapshots, v.Entries, v.LogAfter, v.Last, tail, v.Committed, v.Nodes, v.Sessions, v.Digest)
		if len(v.Problems) > 0 {
			return errors.New(strings.Join(v.Problems, "\n"))
		}
		return err
	})
	t.logDirFlag(cmd)
	return cmd
}

func logDiffCommand() *cobra.Command {
	var t offlineTool
	var logDirs []string
	cmd := t.command(&cobra.Command{
		Use:   "diff DATADIR DATADIR...",
		Short: "Show where members' histories part, and how each would sync",
		Long: `Show where members' histories part, and how each would sync.

It supposes that all of them start now and elect the most advanced. That leader
serves a DIFF from the entries since its newest snapshot, 32 MiB at most, and a
SNAP to whoever is further behind. A leader that is already running may reach
further back.

The exit status is 1 if no sync could reconcile the histories.`,
		Example: `  zkd log diff zk1/data zk2/data zk3/data
  zkd log diff zk1/data zk2/data --log-dir zk1/log --log-dir zk2/log --json`,
		Args: cobra.MinimumNArgs(2),
	}, func(_ *cobra.Command, args []string) error {
		if len(logDirs) > 0 && len(logDirs) != len(args) {
			return fmt.Errorf("%d folders need %d of --log-dir, or none", len(args), len(args))
		}
		dirs := make([]datadir.Folder, len(args))
		for i, dir := range args {
			if dirs[i] = t.folders(dir); len(logDirs) > 0 {
				dirs[i].LogDir = logDirs[i]
			}
		}
		members, err := datadir.Diff(dirs...)
		for _, m := range members {
			err = errors.Join(err, printResult(&t.output, m, "%s: %s, epoch %d, last %v, committed at least %v\n  %s\n",
				m.Dir, m.Standing, m.CurrentEpoch, m.Last, m.Committed, describeSync(m)))
		}
		if slices.ContainsFunc(members, func(m datadir.Member) bool { return m.Sync == datadir.SyncConflict }) {
			return errors.New("the histories conflict")
		}
		return err
	})
	cmd.Flags().StringArrayVar(&logDirs, "log-dir", nil, "each member's dataLogDir, in the same order")
	_ = cmd.MarkFlagDirname("log-dir")
	return cmd
}

func describeSync(m datadir.Member) string {
	switch m.Sync {
	case datadir.SyncLeads:
		return "leads"
	case datadir.SyncDiff:
		return fmt.Sprintf("DIFF: agrees with the leader up to its end, and fetches %d", m.Fetches)
	case datadir.SyncTrunc:
		return fmt.Sprintf("TRUNC: parts from the leader after %v, drops %d and fetches %d", m.Shared, m.Drops, m.Fetches)
	case datadir.SyncSnap:
		if m.Drops > 0 {
			return fmt.Sprintf("SNAP: parts from the leader after %v, and %s", m.Shared, m.Reason)
		}
	}
	return m.Sync + ": " + m.Reason
}
