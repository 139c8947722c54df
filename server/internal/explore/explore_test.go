package explore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// program stands in for a real one. It sends a write with do, which returns whether a fault struck.
type program func(do func(path string) bool) Verdict

func (p program) run(_ context.Context, s Schedule) (Outcome, error) {
	cursor := s.Follow()
	verdict := p(func(path string) bool {
		f, struck := cursor.Meet(Step{Client: "c", Op: "create", Path: path, Nature: Write})
		cursor.Steps[len(cursor.Steps)-1].Result = fmt.Sprint(struck, struck && f == Expiry)
		return struck
	})
	return Outcome{Verdict: verdict, Steps: cursor.Steps, Hits: cursor.Hits}, nil
}

func config(maxFaults int, faults ...Fault) Config {
	return Config{Faults: faults, MaxFaults: maxFaults, MaxRuns: 1000, Jobs: 3}
}

func retrying(paths ...string) program {
	return func(do func(string) bool) Verdict {
		for _, path := range paths {
			for struck := true; struck; {
				struck = do(path)
			}
		}
		return Passed
	}
}

func tried(t *testing.T, c Config, p program) (result Result, names []string) {
	c.Jobs = 1
	result, err := Search(t.Context(), c, func(ctx context.Context, s Schedule) (Outcome, error) {
		names = append(names, s.String())
		return p.run(ctx, s)
	})
	require.NoError(t, err)
	return result, names[2:]
}

func TestAFurtherFaultStrikesOnlyTheRecovery(t *testing.T) {
	_, names := tried(t, config(2, Drop), retrying("/a", "/b"))
	require.ElementsMatch(t, []string{"drop:c:create:/a:1", "drop:c:create:/b:1"}, names[:2], "the shallow ones come first")
	require.ElementsMatch(t, []string{"drop:c:create:/a:1,drop:c:create:/a:2", "drop:c:create:/b:1,drop:c:create:/b:2"}, names[2:])
}

func TestRunsThatLookAlikeAreExtendedOnce(t *testing.T) {
	result, _ := tried(t, config(2, Drop, LeaderChange, Expiry), retrying("/a"))
	require.Equal(t, []int{3 + 2*3, 3}, []int{result.Passed, result.Alike})
}

func TestABudgetSamplesBySeed(t *testing.T) {
	sample := func(seed uint64) []string {
		c := config(1, Faults()...)
		c.MaxRuns, c.Seed = 5, seed
		result, names := tried(t, c, retrying("/a", "/b", "/c"))
		require.Equal(t, []int{5, 3*7 - 5}, []int{len(names), result.Left})
		return names
	}
	require.Equal(t, sample(1), sample(1))
	require.NotEqual(t, sample(1), sample(2))

	c := config(1, Drop)
	c.Budget = time.Now().Add(-time.Second)
	result, names := tried(t, c, retrying("/a"))
	require.Equal(t, []int{0, 1}, []int{len(names), result.Left})
}

func TestAFailureIsShrunk(t *testing.T) {
	// Only with a fault does the search get to see /b, which a slower run would send anyway.
	var runs atomic.Int32
	result, _ := tried(t, config(2, Drop), func(do func(string) bool) Verdict {
		if do("/a"); runs.Add(1) > 2 && do("/b") {
			return Failed
		}
		return Passed
	})
	g := result.Groups[0]
	require.Len(t, g.Schedules[0], 2)
	require.Len(t, g.Example.Hits, 1)
}

func TestAFailureThatDependsOnTimingSaysSo(t *testing.T) {
	var failures atomic.Int32
	result, _ := tried(t, config(1, Drop), func(do func(string) bool) Verdict {
		if do("/a") && failures.Add(1) <= 2 {
			return Failed
		}
		return Passed
	})
	require.Equal(t, []int{1, 3}, []int{result.Groups[0].Repeated, result.Groups[0].Reruns})
}

func TestTheHarnessesErrorEndsTheSearch(t *testing.T) {
	broken := errors.New("no more sockets")
	result, err := Search(t.Context(), config(1, Faults()...), func(ctx context.Context, s Schedule) (Outcome, error) {
		if len(s) > 0 {
			return Outcome{}, broken
		}
		return retrying("/a").run(ctx, s)
	})
	require.ErrorIs(t, err, broken)
	require.Equal(t, []int{0, 7}, []int{result.Passed, result.Left})
}

func TestShapes(t *testing.T) {
	for want, paths := range map[string][2]string{
		"/jobs/job-*":    {"/jobs/job-0000000007", "/jobs/job-0000000007"},
		"/l/_c_*-lock-":  {"/l/_c_9f2ab-lock-", "/l/_c_77e01-lock-"},
		"/s/*/state":     {"/s/6ba7b810-9dad-11d1-80b4-00c04fd430c8/state", "/s/16fd2706-8baf-433b-82eb-8c7fada847da/state"},
		"/ledgers/*":     {"/ledgers/1766779200", "/ledgers/1766779200"},
		"/shard-1/owner": {"/shard-1/owner", "/shard-1/owner"},
		"/a%20b%2A%2C":   {"/a b*,", "/a b*,"},
	} {
		first, second := Step{Path: paths[0]}, Step{Path: paths[1]}
		require.Equal(t, want, learn([]Step{first}, []Step{second}).classOf(first).shape)
	}
}

func TestPollingIsNotTriedForEver(t *testing.T) {
	steps := slices.Repeat([]Step{{Client: "c", Op: "exists", Path: "/a"}}, 50)
	require.Len(t, newBaseline(steps, steps).targets, mostAlike)
}

// Whatever the names, a point must survive being printed, and strike the step that it came from.
func TestEveryPointFindsItsStepAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pieces := []string{"/", "/", "a", "b", "-", "*", "+", "[", "\\", ":", ",", " ", "%", "é", "'", "0000000001", "123", "\xff", "~"}
	text := func() (s string) {
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 300 {
		var first, second []Step
		clients := []string{text(), text()}
		for range 8 {
			first = append(first, Step{Client: clients[random.IntN(2)], Op: "create", Path: text(), Nature: Write})
			second = append(second, Step{Path: text()})
		}
		for i, target := range learn(first, second).survey(first) {
			name := Schedule{{Drop, target.Point}}.String()
			require.Regexp(t, `^[\w./%+:,-]+$`, name)
			schedule, err := ParseSchedule(name)
			require.NoError(t, err)
			cursor := schedule.Follow()
			for _, s := range first {
				cursor.Meet(s)
			}
			require.Equal(t, []Hit{{schedule[0], i}}, cursor.Hits, "%s in %+v", name, first)
		}
	}
}
