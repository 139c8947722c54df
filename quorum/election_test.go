package quorum

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheLongestHistoryWinsWithoutATick(t *testing.T) {
	c, m1, m2, m3 := three(t)
	c.stall(m3, m2)
	c.write("a")
	c.crash(m3)
	require.Same(t, m1, c.leader())
	c.requireAgreement("a")
}

func TestZeroIsAnID(t *testing.T) {
	c := running(t, Config{Members: voters(0, 1, 2)})
	c.stall(c.member(2), c.member(1))
	c.write("a")
	c.crash(c.member(2))
	require.Same(t, c.member(0), c.leader())
	c.requireAgreement("a")
}

func TestObserversMakeNoQuorum(t *testing.T) {
	members := voters(1, 2, 3, 4)
	members[3].Observer = true
	c := running(t, Config{Members: members})
	c.member(1).diskHeld, c.member(2).diskHeld = true, true
	c.write("a")
	require.Empty(t, c.leader().values())
	c.crash(c.member(1), c.member(2))
	require.Nil(t, c.leader())
}

func TestYieldHandsOverToALaggingSuccessor(t *testing.T) {
	c, m1, m2, m3 := three(t)
	m1.diskHeld = true
	c.write("a")
	m2.Abstain(true)
	m3.Abstain(true)
	m3.Yield(1)
	c.write("refused")
	require.Same(t, m3, c.leader())

	m1.diskHeld = false
	c.settle()
	require.Same(t, m1, c.leader())
	c.requireAgreement("a")
}

func TestAHigherPromiseStartsAHigherEpoch(t *testing.T) {
	c, m1, _, _ := three(t)
	c.write("a")
	c.crash(m1)
	m1.stored.Epochs.Accepted = 7
	c.start(m1)
	c.requireAgreement("a")
	require.EqualValues(t, 8, m1.Status().Epochs.Current)
}

func TestABarrierWaitsForEarlierProposals(t *testing.T) {
	c, m1, _, _ := three(t)
	m1.diskHeld = true
	c.write("a")
	m1.Barrier(7)
	c.settle()
	require.Empty(t, effects[Passed](m1))

	m1.diskHeld = false
	c.runUntil(func() bool { return len(effects[Passed](m1)) > 0 })
	require.Equal(t, []string{"a"}, m1.values())
	require.Equal(t, []Passed{{Token: 7}}, effects[Passed](m1))
}

func TestADeposedLeaderPassesNoBarrier(t *testing.T) {
	c, m1, m2, m3 := three(t)
	for _, m := range []*member{m1, m2} {
		c.stall(m, m3)
		c.stall(m3, m)
		m.LinkDown(3)
	}
	c.settle()
	c.write("a")
	require.True(t, m3.serves, "it has not noticed")

	m3.Barrier(7)
	c.tick(m3.Node.cfg.SilenceTicks + 1)
	require.Empty(t, effects[Passed](m3))
	require.False(t, m3.serves)
}

func TestNotesKeepTheirOrder(t *testing.T) {
	c, m1, _, m3 := three(t)
	m1.Tell(3, []byte("a"))
	m1.Tell(3, []byte("b"))
	m3.Tell(1, []byte("c"))
	c.settle()
	require.Equal(t, []Deliver{{From: 1, Notes: [][]byte{[]byte("a"), []byte("b")}}}, effects[Deliver](m3))
	require.Equal(t, []Deliver{{From: 3, Notes: [][]byte{[]byte("c")}}}, effects[Deliver](m1))
}

func TestYieldLeavesTheElectionOpen(t *testing.T) {
	c, m1, _, m3 := three(t)
	m1.Abstain(true)
	m3.Yield(1)
	c.settle()
	require.NotNil(t, c.leader(), "no tick is needed")
}

func TestOnlyAPledgedLeaderLeavesBarriersOpenAsItRetires(t *testing.T) {
	for pledge, passed := range map[bool]int{false: 1, true: 0} {
		c := running(t, Config{Members: voters(1, 2, 3), Pledge: pledge})
		c.member(1).diskHeld = true
		c.write("a")
		c.member(3).Yield(1)
		c.member(2).Barrier(7)
		c.settle()
		require.Len(t, effects[Passed](c.member(2)), passed)
	}
}
