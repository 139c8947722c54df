package quorum

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/zab"
)

func TestASoleVoterThatMayHaveGrownDoesNotFound(t *testing.T) {
	c := newCluster(t, Config{Members: voters(1), AskEveryVoter: true, Dynamic: true})
	seed := c.member(1)
	c.start(seed)
	require.Equal(t, zab.Blank, seed.stored.Epochs.Standing)

	c.crash(seed)
	seed.override()
	c.start(seed)
	c.requireAgreement()
}

func TestNorDoesOneThatWasRestored(t *testing.T) {
	c := newCluster(t, Config{Members: voters(1), AskEveryVoter: true, Dynamic: true})
	c.member(1).restore(7, "old")
	c.start(c.members...)
	require.Nil(t, c.leader())
}

// Its snapshot would bear the old id, and the observer would take that for its own.
func TestNobodyJoinsAForkBeforeItsIDIsCommitted(t *testing.T) {
	lines := voters(1, 2)
	lines[1].Observer = true
	c := newCluster(t, Config{Members: lines, WindowBytes: 1})
	forked, observer := c.member(1), c.member(2)
	alone(t, forked, "a")
	forked.stored.Epochs.Ensemble++
	forked.boot()
	c.runUntil(func() bool { return forked.serves })
	forked.diskHeld = true
	c.start(observer)
	forked.diskHeld = false
	c.settle()
	c.requireAgreement("a")
}

// A wiped voter and one that never started found, and crash before they log an id.
func TestEpochsGatheredApartFromTheEnsembleDoNotWinItsVote(t *testing.T) {
	c := newCluster(t, Config{Members: voters(1, 2, 3)})
	holder, wiped, unborn := c.member(1), c.member(2), c.member(3)
	c.start(holder, wiped)
	c.write("a")
	c.crash(holder)
	c.wipe(wiped)
	for epoch := range uint32(2) {
		c.boot(wiped, unborn)
		c.runUntil(func() bool { return wiped.stored.Epochs.Current > epoch })
		c.crash(wiped, unborn)
	}
	require.Greater(t, wiped.stored.Epochs.Current, holder.stored.Epochs.Current)

	c.start(holder, wiped, unborn)
	require.NoError(t, holder.failure)
	require.Empty(t, holder.reports(LeaderChosen))
	require.Equal(t, []string{"a"}, valuesOf(holder.stored.Entries))
	require.Len(t, holder.reports(ForeignPeer), 2, "they are another ensemble")
}

func TestAFounderThatMissedTheFirstEntryStillVotes(t *testing.T) {
	c := newCluster(t, Config{Members: voters(1, 2, 3)})
	m1, m3 := c.member(1), c.member(3)
	c.boot(c.members...)
	c.runUntil(m1.reached(NewLeaderAcked))
	c.crash(m1)
	require.Empty(t, m1.stored.Entries)
	c.write("a")
	c.crash(m3)
	c.start(m1)
	c.requireAgreement("a")
}

// restore gives a stopped member a backup's state, as the store presents it.
func (m *member) restore(origin uint32, values ...string) {
	m.cfg.Origin, m.image = origin, nil
	for _, value := range values {
		m.image = append(m.image, Entry{Data: []byte(value)})
	}
	epochs := Epochs{Accepted: 1, PromisedTo: Nobody, Current: 1, Standing: zab.Intact, Provisional: true}
	m.stored = Stored{Epochs: epochs, Snapshot: zab.MakeZxid(1, 1), Marker: zab.MakeZxid(1, 1)}
}

func TestARestoredMemberJoinsOnlyItsOwnBackupsEnsembleAndOnlyBySync(t *testing.T) {
	c := newCluster(t, Config{Members: voters(1, 2, 3)})
	m1, m2, m3 := c.member(1), c.member(2), c.member(3)
	for _, m := range c.members {
		m.restore(7, "old")
	}
	c.start(m1, m2)
	c.start(m3)
	c.requireAgreement("old")

	// The same backup again, on one of the two that hold a write.
	c.crash(m1)
	c.write("a")
	c.crash(m2, m3)
	m3.restore(7, "old")
	c.start(m1, m3)
	require.Nil(t, c.leader())
	c.start(m2)
	c.requireAgreement("old", "a")

	c.crash(m3)
	m3.restore(8, "other")
	c.start(m3)
	require.False(t, m3.serves)
	require.Len(t, m3.reports(ForeignPeer), 2)
	c.crash(m3)
	c.requireAgreement("old", "a")
}

func TestARestoredMemberCountsForNothingWithAFounderThatHasOnlyLoggedTheID(t *testing.T) {
	c := newCluster(t, Config{Members: voters(1, 2, 3)})
	lagging, slipped, holder := c.member(1), c.member(2), c.member(3)
	for _, m := range c.members {
		m.restore(7, "old")
	}
	c.boot(c.members...)
	c.runUntil(func() bool { return len(lagging.stored.Entries) > 0 })
	c.crash(lagging)
	c.write("a")
	c.crash(slipped, holder)

	slipped.restore(7, "old")
	c.start(lagging, slipped)
	require.Nil(t, c.leader())
	c.start(holder)
	c.requireAgreement("old", "a")
}

func TestTheEpochsNameTheEnsembleOnceItsIdIsCommitted(t *testing.T) {
	c, _, _, m3 := three(t)
	for _, m := range c.members {
		require.Equal(t, m3.cfg.Ensemble, m.stored.Epochs.Ensemble)
		require.False(t, m.stored.Epochs.Provisional)
	}
}
