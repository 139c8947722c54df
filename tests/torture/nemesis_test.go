package torture

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

type nemesis struct {
	random   *rand.Rand
	ensemble *procs.Ensemble
	network  *network
	workload *workload
}

// A fault leaves a quorum that can talk, so writes must go on before it is mended.
type fault struct {
	name   string
	inject func()
}

func (n *nemesis) faults() []fault {
	e := n.ensemble
	return []fault{
		{"kill the leader", func() { e.Leader().Kill() }},
		{"stop the leader with SIGTERM", func() { require.NoError(n.network.t, e.Leader().Stop(syscall.SIGTERM)) }},
		{"kill a minority", func() {
			for _, m := range n.shuffled()[:len(e.Members)/2] {
				m.Kill()
			}
		}},
		{"kill all, and start a bare quorum", func() {
			e.Kill()
			for _, m := range n.shuffled()[:len(e.Members)/2+1] {
				m.Start()
			}
		}},
		{"kill the leader and a follower as it catches up", func() {
			behind := e.Follower()
			behind.Kill()
			n.workload.advance()
			leader := e.Leader()
			behind.Start()
			behind.Process().WaitOutput("zkd is running")
			time.Sleep(time.Duration(n.random.Int64N(int64(30 * time.Millisecond)))) // to aim at any step of the sync
			leader.Kill()
			behind.Kill()
			behind.Start()
		}},
		{"pause the leader", func() { e.Leader().Pause() }},
		{"cut off the leader with a minority", func() {
			leader := e.Leader()
			others := n.except(leader)
			split := len(e.Members)/2 - 1
			for _, inside := range append([]*procs.Member{leader}, others[:split]...) {
				for _, outside := range others[split:] {
					n.network.stall(inside, outside)
					n.network.stall(outside, inside)
				}
			}
			n.awaitLeaderAmong(others[split:])
		}},
		{"stall what the leader sends, or what it receives", func() {
			leader, mute := e.Leader(), n.random.IntN(2) == 0
			for _, other := range n.except(leader) {
				if mute {
					n.network.stall(leader, other)
				} else {
					n.network.stall(other, leader)
				}
			}
			n.awaitLeaderAmong(n.except(leader))
		}},
		{"break every connection between members", n.network.reset},
	}
}

// mend does not wait for the members to serve, so the next fault may meet them rejoining.
func (n *nemesis) mend() {
	if n.random.IntN(2) == 0 {
		n.network.reset()
	}
	n.network.heal()
	for _, m := range n.ensemble.Members {
		if m.Running() {
			m.Resume()
		} else {
			m.Start()
		}
	}
}

// awaitLeaderAmong also shows that a partition bit: no traffic goes round the proxies.
func (n *nemesis) awaitLeaderAmong(members []*procs.Member) {
	procs.Until(n.network.t, "the majority to elect a leader", func() bool {
		return slices.ContainsFunc(members, func(m *procs.Member) bool { return m.Mode() == "leader" })
	})
}

func (n *nemesis) shuffled() []*procs.Member {
	members := slices.Clone(n.ensemble.Members)
	n.random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members
}

func (n *nemesis) except(m *procs.Member) []*procs.Member {
	return slices.DeleteFunc(n.shuffled(), func(other *procs.Member) bool { return other == m })
}
