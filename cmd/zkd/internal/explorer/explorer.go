// Package explorer makes a command the scenario of a zktest.Search.
package explorer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"

	"github.com/zkd/zkd/cmd/zkd/internal/control"
	"github.com/zkd/zkd/cmd/zkd/internal/family"
	"github.com/zkd/zkd/cmd/zkd/internal/remote"
	"github.com/zkd/zkd/cmd/zkd/internal/web"
	"github.com/zkd/zkd/server/zktest"
)

const (
	controlVariable = "ZKD_CONTROL"
	// gaveUp is the exit status by which Automake and Meson, too, know a skipped test.
	gaveUp = 77
)

// Command is a program that uses ZooKeeper, and exits with 0 if all that must hold does.
type Command struct {
	Args []string // the first names the program
	// Tail is how many of the last lines of its output a failure shows.
	Tail int
}

// Search runs the command under one schedule of faults after another. After an error the report
// is true as far as it goes.
func (c Command) Search(caller context.Context, opts ...zktest.Option) (zktest.Report, error) {
	ctx, abort := context.WithCancelCause(caller)
	defer abort(nil)
	report, err := zktest.Search(ctx, func(ctx context.Context, cluster *zktest.Cluster) error {
		var out output
		state, err := c.run(ctx, cluster, &out)
		if err != nil { // no finding, since it is not the program's doing
			abort(fmt.Errorf("cannot run the command: %w", err))
			return err
		}
		return c.judge(state, ctx.Err() != nil, out.text())
	}, opts...)
	if caller.Err() != nil {
		err = errors.New("the search was interrupted")
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return report, err
}

func (c Command) run(ctx context.Context, cluster *zktest.Cluster, out *output) (*os.ProcessState, error) {
	listener, err := control.Listen(":0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer web.Serve(listener, control.New(cluster), slog.New(slog.DiscardHandler))()
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env = append(os.Environ(),
		remote.ServerVariable+"="+cluster.ConnectString(), controlVariable+"=http://"+listener.Addr().String())
	err = family.Run(ctx, cmd, out)
	return cmd.ProcessState, err
}

// judge returns the scenario's error, by whose first line the search groups failures.
func (c Command) judge(state *os.ProcessState, stopped bool, text string) error {
	shown := "no output"
	if text != "" {
		shown = "this output:\n" + lastLines(text, c.Tail)
	}
	switch {
	case state.Success():
		return nil
	case stopped: // the search has said why
		return errors.New("killed, after " + shown)
	case state.ExitCode() == gaveUp:
		return fmt.Errorf("%w: %v, after %s", zktest.ErrInconclusive, state, shown)
	case text == "" || !state.Exited(): // what a program last said does not explain a signal
		return fmt.Errorf("%v, after %s", state, shown)
	}
	return fmt.Errorf("%s\n%v, after %s", headline(text), state, shown)
}
