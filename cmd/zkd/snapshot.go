package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
	"github.com/zkd/zkd/cmd/zkd/internal/znodes"
	"github.com/zkd/zkd/server/datadir"
)

func snapshotCommand() *cobra.Command {
	return commandGroup("snapshot", "Read a member's snapshots, changing nothing", snapshotListCommand(), snapshotGetCommand())
}

type snapshotTool struct {
	offlineTool
	zxid datadir.Zxid
}

func (t *snapshotTool) command(cmd *cobra.Command, run func(*cobra.Command, []string) error) *cobra.Command {
	cmd.ValidArgsFunction = t.complete
	zxidFlag(cmd, &t.zxid, "zxid", "read the snapshot at this `zxid`, and not the newest")
	return t.offlineTool.command(cmd, run)
}

func (t *snapshotTool) read(dataDir string, use func(*datadir.Snapshot) error) error {
	s, err := t.folders(dataDir).OpenSnapshot(t.zxid)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}

// complete offers a folder, and then the paths in its snapshot.
func (t *snapshotTool) complete(_ *cobra.Command, args []string, typed string) (paths []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	s, err := datadir.Folder{Dir: args[0]}.OpenSnapshot(t.zxid)
	if err != nil {
		return nil, directive
	}
	defer s.Close()
	_ = s.Below(znodes.Parent(typed), false, func(n datadir.Node) error { // an error just leaves nothing to offer
		if strings.HasPrefix(n.Path, typed) {
			paths = append(paths, n.Path)
		}
		return nil
	})
	return paths, directive
}

func snapshotListCommand() *cobra.Command {
	var t snapshotTool
	var recursive bool
	cmd := t.command(&cobra.Command{
		Use:   "ls DATADIR [PATH]",
		Short: "List the snapshots, or a znode's children in one",
		Example: `  zkd snapshot ls /var/lib/zkd
  zkd snapshot ls /var/lib/zkd /brokers/ids
  zkd snapshot ls /var/lib/zkd / --recursive --zxid 3:1200 --json`,
		Args: cobra.RangeArgs(1, 2),
	}, func(_ *cobra.Command, args []string) error {
		if len(args) == 1 && !recursive && t.zxid == 0 {
			return t.listFiles(args[0])
		}
		path := append(args, "/")[1]
		return t.read(args[0], func(s *datadir.Snapshot) error {
			return s.Below(path, recursive, func(n datadir.Node) error { return printResult(&t.output, n, "%s\n", n.Path) })
		})
	})
	cmd.Flags().BoolVarP(&recursive, "recursive", "R", false, "list all descendants")
	return cmd
}

func (t *snapshotTool) listFiles(dataDir string) error {
	files, err := t.folders(dataDir).Snapshots()
	for _, f := range files {
		size := cmp.Or(f.Problem, fmt.Sprint(f.Bytes, " bytes"))
		err = errors.Join(err, printResult(&t.output, f, "%v\t%s\t%s\n", f.Zxid, f.File, size))
	}
	return err
}

func snapshotGetCommand() *cobra.Command {
	var t snapshotTool
	var stat bool
	cmd := t.command(&cobra.Command{
		Use:   "get DATADIR PATH",
		Short: "Print a znode's data as a snapshot has it",
		Long: `Print a znode's data as a snapshot has it. Later changes are in the log.

A terminal gets control characters escaped; a file or a pipe gets the exact bytes.`,
		Example: `  zkd snapshot get /var/lib/zkd /config/app > app.json
  zkd snapshot get /var/lib/zkd /controller --stat`,
		Args: cobra.ExactArgs(2),
	}, func(cmd *cobra.Command, args []string) error {
		return t.read(args[0], func(s *datadir.Snapshot) error {
			n, err := s.Get(args[1])
			switch {
			case err != nil:
				return err
			case stat || t.json:
				return t.printStat(n)
			}
			return t.printData(n.Data, terminal.Is(cmd.OutOrStdout()))
		})
	})
	cmd.Flags().BoolVar(&stat, "stat", false, "print the Stat and the ACL in place of the data")
	return cmd
}

func (t *snapshotTool) printStat(n datadir.Node) error {
	kind := n.Kind
	if n.EphemeralOwner != "" {
		kind += " of session " + n.EphemeralOwner
	} else if n.TTLMs != 0 {
		kind += fmt.Sprintf(" of %d ms", n.TTLMs)
	}
	acl := make([]string, len(n.ACL))
	for i, a := range n.ACL {
		acl[i] = a.Scheme + ":" + a.ID + ":" + a.Perms
	}
	return printResult(&t.output, n, `kind:     %s
created:  %v at %s
data:     %d bytes, version %d, set by %v at %s
children: %d, version %d, changed by %v
acl:      %s, version %d
`, kind, n.Czxid, n.Ctime.Format(timeLayout), len(n.Data), n.Version, n.Mzxid, n.Mtime.Format(timeLayout),
		n.NumChildren, n.Cversion, n.Pzxid, strings.Join(acl, ","), n.Aversion)
}
