package sim

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFixedSeeds(t *testing.T) {
	t.Parallel()
	reached := Coverage{}
	for seed := uint64(1); seed <= 60; seed++ {
		result := Run(seed, false)
		require.Nil(t, result.Violation, "for the trace: go run ./server/internal/sim/cmd/sim -start %d -trace", seed)
		reached.Add(result.Reached)
	}
	for _, path := range []string{"DIFF", emptyDiff, "TRUNC", "SNAP", rolledBack, quarantineLeft, reconfigured, kept, resubmitted} {
		require.Positive(t, reached[path], path)
	}
}

func TestASeedReplaysIdentically(t *testing.T) {
	t.Parallel()
	for seed := uint64(1); seed <= 4; seed++ {
		first := Run(seed, true)
		require.Greater(t, len(first.Trace), 100)
		require.Equal(t, first, Run(seed, true))
		require.Equal(t, first.Reached, Run(seed, false).Reached, "tracing must not change the run")
	}
}
