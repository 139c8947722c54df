package quorum

import (
	"math"
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// This file has every deadline. Each measures the time since the last progress, so
// work that is slow, or large, is never taken for work that has stopped.

// Tick advances the node's clock, which only ever detects silence.
func (n *Node) Tick() {
	n.standingBack = max(n.standingBack-1, 0)
	n.heir.ticks = max(n.heir.ticks-1, 0)
	n.tickLinks()
	n.tickDisk()
	if n.leader != nil {
		n.leader.tick()
	}
	if n.follower != nil {
		n.follower.tick()
	}
}

// IdleTicks returns how many ticks from now the first one comes that may have an effect.
// A caller may sleep until then, if it makes up the ticks that have passed before any other input.
func (n *Node) IdleTicks() int {
	d := &n.disk
	if !n.serving || !d.idle() || n.committed > d.marker ||
		n.follower != nil && n.follower.shown != n.follower.steps ||
		n.leader != nil && slices.ContainsFunc(n.leader.learners, n.leader.awaits) {
		return 1
	}
	ticks := math.MaxInt32
	if n.last > d.noted {
		ticks = n.cfg.SilenceTicks + 1 - d.unnoted
	}
	for _, l := range n.links {
		ticks = min(ticks, n.cfg.HeartbeatTicks-l.quiet, n.cfg.SilenceTicks+1-l.silence)
	}
	return max(ticks, 1)
}

// Hearing reports that part of a message has come from a peer. It does as well as a
// heartbeat, which on a slow link may be a long way behind. (T1)
func (n *Node) Hearing(peer ID) {
	if l := n.link(peer); l != nil {
		l.silence = 0
	}
	if n.follower != nil && n.follower.leader == peer {
		n.follower.fed()
	}
}

// Writing reports that the [Write] under way has got further. One whose length has no bound,
// such as [InstallSnapshot], would otherwise be taken for a stuck disk. (T2, T3)
func (n *Node) Writing() {
	n.disk.waited = 0
	if n.follower != nil {
		n.follower.steps++
	}
}

func (n *Node) learnerOf(peer ID) *learner {
	if n.leader == nil {
		return nil
	}
	return n.leader.learner(peer)
}

// tickLinks drops the links that have fallen silent. Time in which we did not listen is not
// held against them. (T1)
func (n *Node) tickLinks() {
	var silent []ID
	for _, l := range n.links {
		l.quiet++
		l.stale++
		if n.Listening() {
			l.silence++
		}
		if l.silence > n.cfg.SilenceTicks {
			silent = append(silent, l.id)
		}
	}
	for _, id := range silent {
		n.Disconnect(id, "it fell silent")
	}
}

// patience is how long a follower may go without progress.
func (n *Node) patience(synced bool) int {
	if synced {
		return n.cfg.SilenceTicks
	}
	return n.cfg.SyncTicks
}

// fed counts data from the leader as a step, unless it only piles up before the disk.
func (f *follower) fed() {
	if f.disk.idle() {
		f.steps++
	}
}

// tick lets our next notice show the leader our steps. (T2)
//
// A follower times only its own disk. A leader that can be heard either gets on or steps
// down, and may rightly keep us waiting for as long as another's sync takes. (T3)
func (f *follower) tick() {
	f.shown = f.steps
	if f.disk.busy && f.disk.waited > f.patience(f.acknowledged) {
		f.leaveRole("its disk is stuck")
	}
}

// noteSteps gives a learner that has got further a new deadline. (T2)
func (n *Node) noteSteps(l *link, notice zab.Notice) {
	if f := n.learnerOf(l.id); f != nil && notice.Steps != l.notice.Steps {
		f.waited = 0
	}
}

func (l *leader) awaits(f *learner) bool { return f.phase < synced || f.acked < l.sent }

// tick drops each learner that owes an answer and has stopped working on it. Its link may be
// alive while its disk is stuck, and a leader must notice when its quorum is gone. (T2)
func (l *leader) tick() {
	if l.stage < established && !l.quorumOf(func(f *learner) bool { return f.phase >= sent }) {
		l.age++ // once a quorum is being synced, their own deadlines take over
	}
	var stalled []ID
	overdue := false
	for _, f := range l.learners {
		f.lag.tick()
		if l.awaits(f) && !l.isBackedUp(f) {
			f.waited++
		}
		overdue = overdue || l.isOverdue(f)
		if f.waited > l.patience(f.phase >= synced) {
			stalled = append(stalled, f.id)
		}
	}
	l.unheeded = l.unheeded || overdue && l.cannotGetThrough()
	for _, id := range stalled {
		l.drop(id, "it did not answer in time")
	}
}

// isBackedUp reports whether a learner's heartbeat is late while other bytes keep coming. Its
// answer may then be held up too, behind one long message or many short ones. (T2)
func (l *leader) isBackedUp(f *learner) bool {
	link := l.link(f.id)
	return link.stale > l.cfg.HeartbeatTicks && link.silence <= l.cfg.HeartbeatTicks
}

func (l *leader) isOverdue(f *learner) bool { return f.waited > l.cfg.HeartbeatTicks }

// cannotGetThrough reports whether we hear enough voters to elect another leader, and yet no
// quorum takes what we send. The fault may then be ours, such as a route that drops large
// packets. Having the longest log, we would win every election and stall again. (T5)
func (l *leader) cannotGetThrough() bool {
	isHeard := func(id ID) bool {
		link := l.link(id)
		return link != nil && link.silence <= l.cfg.HeartbeatTicks && l.isIntact(id)
	}
	return !l.quorumOf(func(f *learner) bool { return !l.isOverdue(f) }) && l.canElect(isHeard)
}
