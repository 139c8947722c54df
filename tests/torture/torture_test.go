// Package torture runs zkd processes under kill -9, SIGSTOP and partitions,
// and checks what their clients saw.
package torture

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

var (
	duration  = flag.Duration("duration", 0, "start new rounds for this long; the default is one round")
	firstSeed = flag.Uint64("seed", 0, "seed of the first round, which fixes its faults but not their timing; the default is random")
)

func TestTorture(t *testing.T) {
	t.Parallel()
	seed, deadline := cmp.Or(*firstSeed, rand.Uint64N(1e9)), time.Now().Add(*duration)
	if *duration == 0 && *firstSeed == 0 {
		seed = 1
	}
	for t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { round(t, seed) }) && time.Now().Before(deadline) {
		seed++
	}
}

// round puts a new ensemble through every fault once, in a random order.
func round(t *testing.T, seed uint64) {
	n := &nemesis{random: rand.New(rand.NewPCG(seed, 0)), network: newNetwork(t)}
	n.ensemble = procs.Start(t, procs.Options{
		Voters: []int{5, 3}[seed%2],
		Config: []string{"tickTime=100", "syncLimit=6", "initLimit=50", "electionGrace=2000"},
		Route:  n.network.route,
	})
	n.workload = newWorkload(t, n.ensemble)
	n.workload.start(n.ensemble, seed)
	faults := n.faults()
	for _, i := range n.random.Perm(len(faults)) {
		n.workload.advance()
		t.Logf("%s: %s", time.Now().Format(time.StampMilli), faults[i].name)
		faults[i].inject()
		n.workload.advance()
		n.mend()
	}
	n.ensemble.WaitServing()
	n.workload.stop()

	history := n.workload.history
	require.NoError(t, audit(t, n.ensemble, history))
	count := map[outcome]int{}
	for _, op := range history {
		count[op.outcome]++
	}
	t.Logf("%d members: %d operations done, %d refused, %d unanswered", len(n.ensemble.Members), count[done], count[refused], count[unknown])
}

// audit reads every register from every member, and checks the history by them.
func audit(t *testing.T, e *procs.Ensemble, history []operation) error {
	t.Helper()
	var held [registers][]replica
	for _, m := range e.Members {
		conn := m.Connect()
		for register := range registers {
			path := registerPath(register)
			var r replica
			// These members time out quickly, so a busy machine can bring on one more election.
			procs.Until(t, fmt.Sprintf("member %d to show %s", m.ID, path), func() bool {
				_, syncErr := conn.Sync(path)
				value, stat, getErr := conn.Get(path)
				receipts, _, listErr := conn.Children(path)
				if cmp.Or(syncErr, getErr, listErr) != nil {
					return false
				}
				r = replica{string(value), *stat, slices.Sorted(slices.Values(receipts))}
				return true
			})
			held[register] = append(held[register], r)
		}
		conn.Close()
	}
	for register, replicas := range held {
		own := slices.DeleteFunc(slices.Clone(history), func(op operation) bool { return op.register != register })
		if err := check(own, replicas); err != nil {
			return fmt.Errorf("%s: %w", registerPath(register), err)
		}
	}
	return nil
}
