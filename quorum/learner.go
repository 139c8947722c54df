package quorum

import (
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// learner is a leader's record of one follower or observer.
type learner struct {
	id      ID
	attempt uint64
	phase   phase
	waited  int // ticks without the answer that it owes, or a step towards it

	// What it said in FOLLOWERINFO and ACKEPOCH.
	accepted uint32
	fresh    bool // it had not promised this epoch to another leader first
	progress zab.Progress

	sync      Sync
	acked     Zxid   // its log is durable up to here
	committed Zxid   // as it was last told
	round     uint64 // the latest probe that it has answered
	notes     [][]byte

	lag             lag
	told, allowance int64 // bytes of its notes: so far, and as many as it may send
}

type phase uint8

const (
	joined   phase = iota // FOLLOWERINFO has come
	offered               // LEADERINFO has gone
	promised              // ACKEPOCH has come
	sent                  // NEWLEADER has gone
	synced                // its ACK has come
	current               // UPTODATE has gone
)

func (l *leader) learner(id ID) *learner {
	for _, f := range l.learners {
		if f.id == id {
			return f
		}
	}
	return nil
}

// quorumOf reports whether we and the intact learners that pass a test are a quorum.
func (l *leader) quorumOf(test func(*learner) bool) bool { return l.isQuorum(l.weAnd(test)) }

// weAnd returns the set of this leader and the intact learners that pass a test.
func (l *leader) weAnd(test func(*learner) bool) func(ID) bool {
	return func(id ID) bool { return id == l.cfg.ID || l.counts(id, test) }
}

func (l *leader) counts(id ID, test func(*learner) bool) bool {
	f := l.learner(id)
	return f != nil && test(f) && l.isIntact(id)
}

func (l *leader) isSynced(id ID) bool { return id == l.cfg.ID || l.counts(id, hasSynced) }

func hasSynced(f *learner) bool { return f.phase >= synced }

func (l *leader) receive(from ID, m Message) {
	if info, ok := m.Body.(zab.FollowerInfo); ok {
		if l.drop(from, "it started afresh"); l.link(from) == nil {
			return
		}
		l.learners = append(l.learners, &learner{id: from, attempt: m.Attempt, accepted: info.Accepted})
		if l.refuses(from) {
			l.drop(from, "it is not in the membership")
		}
		return
	}
	f := l.learner(from)
	if f == nil || f.attempt != m.Attempt {
		return
	}
	if !l.take(f, m.Body) {
		l.Disconnect(from, fmt.Sprintf("it sent an unexpected %T", m.Body))
	}
}

// take records a learner's message, and reports whether it was in order.
// What follows from it is left to flush.
func (l *leader) take(f *learner, body zab.Body) bool {
	switch m := body.(type) {
	case zab.AckEpoch:
		if f.phase != offered {
			return false
		}
		f.phase, f.waited, f.fresh, f.progress = promised, 0, m.Fresh, zab.Progress{Current: m.Current, Last: m.Last}
	case zab.AckNewLeader:
		if f.phase != sent || m.Epoch != l.epoch || m.Last != f.sync.To {
			return false
		}
		f.phase, f.waited, f.acked = synced, 0, m.Last
		f.lag.acked(m.Last, &l.cfg)
		l.report(Report{Event: SyncAcked, Peer: f.id, Sync: f.sync})
		l.probeLatecomer(f)
	case zab.Ack:
		if f.phase < synced || m.Last < f.acked || m.Last > l.sent {
			return false
		}
		f.acked, f.waited = m.Last, 0
		f.lag.acked(m.Last, &l.cfg)
	case zab.AckProbe:
		f.round = m.Round
		return f.phase >= synced && m.Round <= l.round
	case zab.Barrier:
		l.unconfirmed = append(l.unconfirmed, barrier{from: f, token: m.Token})
		return f.phase == current
	case zab.Notes:
		if f.phase != current {
			return false
		}
		for _, note := range m.Notes {
			f.told += int64(len(note))
		}
		l.emit(Deliver{From: f.id, Notes: m.Notes})
	case zab.Leave:
		l.drop(f.id, "it left")
	default:
		return false
	}
	return true
}

func (l *leader) tell(f *learner, body zab.Body) { l.send(f.id, f.attempt, body) }

func (l *leader) drop(id ID, reason string) {
	f := l.learner(id)
	if f == nil {
		return
	}
	l.learners = slices.DeleteFunc(l.learners, func(other *learner) bool { return other == f })
	if f.phase == sent && !slices.Contains(l.failed, id) {
		l.failed = append(l.failed, id)
	}
	l.dismiss(f)
	l.report(Report{Event: FollowerDropped, Peer: id, Reason: reason})
}

func (l *leader) dismissAll() {
	for _, f := range l.learners {
		l.dismiss(f)
	}
}

// dismiss ends a learner's attempt. It closes the link if what is on its way there is long, or
// seems stuck: that is of no use now, and the next election or sync would wait behind it. (W4)
func (l *leader) dismiss(f *learner) {
	stuck := f.lag.bytes > 0 && (l.unheeded || l.isOverdue(f))
	if (stuck || f.lag.bytes > l.cfg.allowanceBytes()) && l.link(f.id) != nil {
		l.Disconnect(f.id, "what is on its way there is out of date")
		return
	}
	l.tell(f, zab.Leave{})
}
