package loss

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

// The wiped voter has forgotten that it helped to depose the only leader in its reach.
func TestWipedVoterRevivesNoDeposedLeader(t *testing.T) {
	t.Parallel()
	underBothAutoCreates(t, func(t *testing.T, base server.Config) {
		deposed, holder, wiped := startThree(t, base)
		network, client := deposed.network, deposed.connect()
		network.cut(deposed, holder, wiped)
		holder.write("/acked", 0)

		wiped.wipe()
		network.cut(holder, wiped)
		network.mend(deposed, wiped)
		start(wiped)
		wiped.waitLog("synced with the leader")
		require.Equal(t, server.ModeLeader, deposed.Status().Mode)

		_, err := client.Sync("/")
		require.Error(t, err, "the deposed leader answers a sync without /acked")
		deposed.waitLog("no longer leading")
		require.True(t, wiped.Status().Quarantined)

		network.mend(holder, deposed, wiped)
		requireWhole(deposed, holder, wiped)
	})
}

// The deposed leader still lists the wiped member as an observer, of which nothing is asked.
func TestWipedPromotedObserverStaysInQuarantine(t *testing.T) {
	t.Parallel()
	underBothAutoCreates(t, func(t *testing.T, base server.Config) {
		base.Reconfig, base.SkipACL = true, true
		deposed, others := roles(serve(newEnsemble(t, 3, 1, base)...))
		network, wiped := deposed.network, others[2]
		network.cut(deposed, others...)
		requireServing(others...)
		holder, followers := roles(others[:2])
		lagging := followers[0]
		holder.reconfigure([]string{"server.4=zk4:2888:3888:participant"}, []string{fmt.Sprint(deposed.config.ID)})
		stop(lagging)
		holder.write("/acked", 0)
		stop(holder)

		wiped.wipe()
		wiped.config.Members[3].Observer = false
		network.mend(deposed, wiped)
		start(wiped)
		wiped.waitLog("synced with the leader")
		stop(deposed)

		start(lagging)
		requireNotServing(lagging, wiped)
		require.True(t, wiped.Status().Quarantined)

		start(holder)
		requireWhole(holder, lagging, wiped)
	})
}

// The absent voter may be a candidate that holds a promise which the wiped one has forgotten.
func TestWipedVoterCountsOnlyOnceItHasHeardFromEveryVoter(t *testing.T) {
	t.Parallel()
	underBothAutoCreates(t, func(t *testing.T, base server.Config) {
		leader, followers := roles(serve(newEnsemble(t, 5, 0, base)...))
		wiped, absent := followers[0], followers[1]
		stop(absent)
		wiped.wipe()
		serve(wiped)
		wiped.write("/acked", 0) // which takes a quorum, as its barrier did
		require.True(t, wiped.Status().Quarantined)

		start(absent)
		requireWhole(leader, wiped, absent)
	})
}

// Nothing rewrites the first member's configuration as the ensemble grows, so it still has one line.
func TestWipedSeedMemberFoundsNoSecondEnsemble(t *testing.T) {
	t.Parallel()
	base := server.Config{DisableAutoCreate: true, Reconfig: true, DisableStandalone: true, SkipACL: true}
	story(t, "wiped", func(t *testing.T) {
		all := newEnsemble(t, 3, 0, base)
		seed, joiners := all[0], all[1:]
		seed.initialize()
		for i, m := range all {
			m.config.Members = m.config.Members[:i+1]
			serve(m)
			if m != seed {
				seed.reconfigure([]string{fmt.Sprintf("server.%d=%s:2888:3888", m.config.ID, m.host)}, nil)
			}
		}
		seed.write("/acked", 0)

		seed.wipe()
		seed.network.cut(seed, joiners...)
		start(seed)
		requireNotServing(seed)
		requireWhole(joiners...)

		seed.network.mend(seed, joiners...)
		requireWhole(all...)
		seed.write("/after", 0)
		require.True(t, joiners[0].has("/after"))
	})
	story(t, "new", func(t *testing.T) {
		seed := newEnsemble(t, 1, 0, base)[0]
		start(seed)
		requireNotServing(seed)
		require.Contains(t, seed.Status().Waiting, "initialize")
		stop(seed)
		seed.initialize()
		serve(seed)
	})
}
