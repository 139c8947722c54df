package quorum

import "github.com/zkd/zkd/internal/zab"

// Barrier yields [Passed] once this member has applied all that was chosen before the
// call, and all that the present leader had proposed by then. It logs nothing: the leader
// instead hears from a quorum, after the request has reached it, that it has not
// been deposed. Notes sent before it are delivered first. One that reaches a leader after
// [Node.HandOver] ends with a [Halt] instead, as does one that reaches a leader with
// [Config].Pledge after it has stopped taking proposals for any reason.
func (n *Node) Barrier(token uint64) {
	switch {
	case !n.serving:
	case n.follower != nil:
		n.follower.barriers = append(n.follower.barriers, token)
	default:
		n.leader.unconfirmed = append(n.leader.unconfirmed, barrier{token: token})
	}
}

type barrier struct {
	from  *learner // nil for the leader's own
	token uint64
	round uint64 // the probe that confirms it; zero until that has gone
	last  Zxid   // the end of the history when that probe left
}

// confirmBarriers sends one probe for all new barriers, and answers those whose probe a quorum
// has answered. Without the probe, a leader that was deposed and has not noticed would vouch
// for a history that lacks its successor's writes.
func (l *leader) confirmBarriers() {
	if count := len(l.unconfirmed); count > 0 && l.unconfirmed[count-1].round == 0 && l.takesBarriers() {
		l.round++
		for i := count - 1; i >= 0 && l.unconfirmed[i].round == 0; i-- {
			l.unconfirmed[i].round, l.unconfirmed[i].last = l.round, l.log.end()
		}
		for _, f := range l.learners {
			if f.phase >= synced {
				l.tell(f, zab.Probe{Round: l.round})
			}
		}
	}
	for len(l.unconfirmed) > 0 {
		b := l.unconfirmed[0]
		if b.round == 0 {
			break
		}
		if !l.quorumOf(func(f *learner) bool { return f.round >= b.round }) {
			break
		}
		l.unconfirmed = l.unconfirmed[1:]
		if b.from == nil {
			l.waiting = append(l.waiting, zab.AckBarrier{Token: b.token, Last: b.last})
		} else if l.learner(b.from.id) == b.from {
			l.tell(b.from, zab.AckBarrier{Token: b.token, Last: b.last})
		}
	}
	l.waiting.release(l.Node)
}

// takesBarriers is false once a pledged leader retires. Its application can no longer log what the
// notes ahead of a barrier asked for, and the barrier would pass for word that it had. After a
// handover, a barrier is the way to wait for the successor.
func (l *leader) takesBarriers() bool { return !l.handsOver && (!l.retiring || !l.cfg.Pledge) }

// probeLatecomer covers a learner that synced after the probe had gone. The
// quorum may depend on it by now.
func (l *leader) probeLatecomer(f *learner) {
	if len(l.unconfirmed) > 0 {
		l.tell(f, zab.Probe{Round: l.round})
	}
}

// waiters are confirmed barriers that wait for their entries to be applied.
type waiters []zab.AckBarrier

func (w *waiters) release(n *Node) {
	for len(*w) > 0 && (*w)[0].Last <= n.committed {
		n.emit(Passed{Token: (*w)[0].Token})
		*w = (*w)[1:]
	}
}
