package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/cmd/zkd/internal/explorer"
	"github.com/zkd/zkd/cmd/zkd/internal/progress"
	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
	"github.com/zkd/zkd/server/zktest"
)

type exploreOptions struct {
	faults, jobs, runs, members int
	timeout, time               time.Duration
	replay                      string
	only                        []string
	seed                        uint64
	json                        bool
}

func exploreCommand() *cobra.Command {
	var o exploreOptions
	cmd := &cobra.Command{
		Use:   "explore [flags] -- COMMAND [ARG...]",
		Short: "Find a program's ZooKeeper bugs, by running it under each fault at each request",
		Long: `Run a command without a fault, and then with each fault at each of its requests,
every time on a fresh ensemble. The faults are only those of a real ensemble.

The command finds the connect string in ZKD_SERVER, and the URL of the control
API in ZKD_CONTROL. It exits with 0 if all is well, and with 77 if it gave up on
an error, as it may. Anything else is a failure. Runs go on side by side.

zkd exits with 0 if it found nothing, with 1 if it found failures, and with 2 if
it could not search, as when the command fails without a fault.`,
		Example: `  zkd explore -- pytest -q test_queue.py::test_submit
  zkd explore --faults 2 --time 10m -- java -cp app.jar CounterCheck
  zkd explore --replay lost-reply::create:/jobs/job-+:1 -- python3 submit.py`,
		RunE: o.run,
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return troubleError{cmd.Parent().FlagErrorFunc()(cmd, err)}
	})
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.IntVar(&o.faults, "faults", 1, "most faults in one run")
	flags.StringVar(&o.replay, "replay", "", "run only the schedule with this `ID`, and show all the output if it fails")
	flags.DurationVar(&o.timeout, "timeout", time.Minute, "how long a run may go on after its last fault, before it is a hang")
	flags.IntVar(&o.jobs, "jobs", runtime.GOMAXPROCS(0), "runs at a time")
	flags.BoolVar(&o.json, "json", false, "print the report as one line of JSON")
	flags.IntVar(&o.runs, "runs", 10_000, "most schedules to try")
	flags.DurationVar(&o.time, "time", 0, "begin no new schedule after this long")
	flags.StringSliceVar(&o.only, "only", nil, "try only these `faults`: drop, lost-reply, missed-event, expiry,\nlost-reply-expiry, leader-change, short-outage, long-outage")
	flags.Uint64Var(&o.seed, "seed", 0, "changes the order of schedules, and so which ones --runs or --time leaves out")
	flags.IntVar(&o.members, "members", 3, "size of each ensemble")
	return cmd
}

func (o *exploreOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.check(args); err != nil {
		return troubleError{err}
	}
	report, err := o.search(cmd, args)
	if err == nil || report.Points > 0 { // a search that was cut short still has its findings
		err = errors.Join(err, o.print(cmd.OutOrStdout(), report, replayFlags(cmd), args))
	}
	switch {
	case err != nil:
		return troubleError{errors.New(terminal.EscapeLines(err.Error()))}
	case report.Failed > 0:
		return errors.New("the command fails under faults")
	}
	return nil
}

func (o *exploreOptions) check(args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("expected a command to explore, as in: zkd explore -- pytest test_queue.py")
	case o.faults < 1:
		return fmt.Errorf("--faults is %d: expected at least 1", o.faults)
	case o.jobs < 1:
		return fmt.Errorf("--jobs is %d: expected at least 1", o.jobs)
	case o.runs < 1:
		return fmt.Errorf("--runs is %d: expected at least 1", o.runs)
	case o.members < 1 || o.members > maxDevMembers:
		return fmt.Errorf("--members is %d: expected 1 to %d", o.members, maxDevMembers)
	case o.timeout < time.Millisecond:
		return fmt.Errorf("--timeout is %v: expected at least 1ms", o.timeout)
	case o.time < 0:
		return fmt.Errorf("--time is %v: expected a length of time, or 0 for no limit", o.time)
	}
	return nil
}

func (o *exploreOptions) search(cmd *cobra.Command, args []string) (zktest.Report, error) {
	line := progress.Start(cmd.Context(), cmd.ErrOrStderr())
	defer line.Stop()
	command := explorer.Command{Args: args, Tail: 15}
	if o.replay != "" {
		command.Tail = math.MaxInt
	}
	line.Set("the first runs")
	return command.Search(cmd.Context(),
		zktest.MaxFaults(o.faults), zktest.Replay(o.replay), zktest.RunTimeout(o.timeout), zktest.Jobs(o.jobs),
		zktest.MaxRuns(o.runs), zktest.MaxTime(o.time), zktest.OnlyFaults(o.only...), zktest.SearchSeed(o.seed),
		zktest.Members(o.members),
		zktest.Patience(max(o.timeout*4/5, 10*time.Second)), // a short timeout is not to fail the ensemble's start
		zktest.Progress(func(r zktest.Report) {
			tried := r.Passed + r.Failed + r.Inconclusive + len(r.Unreached)
			line.Set(fmt.Sprintf("%d of %d schedules tried, %d failed", tried, min(tried+r.Left, o.runs), r.Failed))
		}))
}

// replayFlags returns those of the given flags that bear on how one run goes.
func replayFlags(cmd *cobra.Command) (words []string) {
	for _, name := range []string{"members", "timeout"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}

func (o *exploreOptions) print(out io.Writer, report zktest.Report, flags, args []string) error {
	if o.json {
		line, err := json.Marshal(report)
		if err == nil {
			_, err = fmt.Fprintln(out, terminal.EscapeJSON(string(line)))
		}
		return err
	}
	var text strings.Builder
	for _, f := range report.Findings {
		replay := slices.Concat([]string{"zkd", "explore", "--replay", f.Replay}, flags, []string{"--"}, args)
		fmt.Fprintf(&text, "%s\nReplay: %s\n\n", f, terminal.CommandLine(replay...))
	}
	_, err := fmt.Fprintln(out, terminal.EscapeLines(text.String()+report.String()))
	return err
}
