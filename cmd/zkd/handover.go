package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/cmd/zkd/internal/remote"
	"github.com/zkd/zkd/internal/wire"
)

func handoverCommand() *cobra.Command {
	t := &cliTool{}
	cmd := &cobra.Command{
		Use:   "handover [ID]",
		Short: "Move the leadership to another member, without a restart",
		Long: `Move the leadership to the member with this id, or else to the best follower.

It needs the super user's login, and may ask any member. It returns once the
ensemble serves again.`,
		Example: `  export ` + remote.AuthVariable + `=digest:super:PASSWORD
  zkd handover --server zk1:2181
  zkd handover --server zk1:2181 3`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              t.runs(t.handOver),
	}
	t.registerSession(cmd)
	return cmd
}

type handover struct {
	Leader *uint64 `json:"leader,omitempty"` // if one was named
}

func (t *cliTool) handOver(cmd *cobra.Command, args []string) error {
	var result handover
	if len(args) > 0 {
		id, err := strconv.ParseUint(args[0], 10, 63)
		if err != nil {
			return fmt.Errorf("%q is not a member's id: expected the N of a server.N line", args[0])
		}
		result.Leader = &id
	}
	if err := t.connect(cmd.Context()); err != nil {
		return err
	}
	defer t.zk.Close()
	ctx, cancel := t.Patient(cmd.Context())
	defer cancel()
	if result.Leader == nil {
		if err := t.askToYield(ctx, wire.HandoverPath); err != nil {
			return err
		}
		return printResult(&t.output, result, "the leader has handed over\n")
	}
	// Asking again is the way to learn who won: the member that leads already says so.
	const tries = 3
	for range tries {
		err := t.askToYield(ctx, fmt.Sprint(wire.HandoverPath, "/", *result.Leader))
		if errors.Is(err, client.ErrNodeExists) {
			return printResult(&t.output, result, "member %d leads\n", *result.Leader)
		} else if err != nil && !errors.Is(err, client.ErrUnknownOutcome) { // the election may have closed the connection
			return err
		}
	}
	return fmt.Errorf("the leader yielded to member %d, but another member keeps winning the election", *result.Leader)
}

// askToYield returns once the election is over, since a leader that yields answers no sync.
func (t *cliTool) askToYield(ctx context.Context, path string) error {
	switch err := t.zk.Delete(ctx, path, client.AnyVersion); {
	case errors.Is(err, client.ErrBadArguments):
		return errors.New("no such follower could take over: a successor must be a voter that has synced with the leader, and is not quarantined")
	case errors.Is(err, client.ErrNoNode):
		return fmt.Errorf("only the super user may move the leadership: give its login with --auth or $%s. "+
			"If you did, the leader is Apache's server or an older release of zkd, and cannot hand over", remote.AuthVariable)
	case err != nil:
		return err
	}
	return t.zk.Sync(ctx)
}
