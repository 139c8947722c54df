package replica

import "time"

// Tick advances the peer clock by one tick. Sessions are renewed and expired once a tick, so
// keep it near 50 ms.
//
// They are judged as of now, which the driver reads from the session clock before it looks for a
// stall. So one that comes later, too late for [Replica.Stalled], cannot end them.
func (r *Replica) Tick(now time.Time) {
	r.node.Tick()
	r.watches.Tidy()
	if r.mode != serving {
		r.waitForQuorum()
		return
	}
	r.reviewWaiting()
	r.reportHeard()
	if r.lead != nil {
		r.expireSilent(now, expiriesPerTick)
		r.tickSweep()
		r.logMembers(r.node.Unlogged())
		r.shareDigest()
	}
}

// IdleTicks returns how many ticks of the given length from now the first one comes that has work
// to do, unless a client is heard from. The driver may sleep until then, and [Replica.Skip] the rest.
func (r *Replica) IdleTicks(period time.Duration) int {
	ticks := r.node.IdleTicks()
	atMost := func(sleep time.Duration) int { return int(max(min(int64(ticks), int64(sleep/period)), 1)) }
	switch l := r.lead; {
	case ticks == 1 || len(r.heard) > 0 || len(r.waiting) > 0 || !r.watches.IsTidy():
		return 1
	case l == nil:
		// A client's outlet may vouch for it at any time, and we must ask soon enough to tell the leader.
		return atMost(r.shortestTimeout / 4)
	case l.shared != r.applied || l.sweep.rest != "" || r.node.Unlogged() != nil:
		return 1
	default:
		// A stall shows only from the time at which the sleep should have ended. By sleeping
		// for half of what a session has left, we leave it the other half whatever happens.
		now := r.cfg.Now()
		return atMost(min(l.earliest.Sub(now)/2, l.sweep.next.Sub(now)))
	}
}

// Skip makes up ticks that [Replica.IdleTicks] has said have no work to do.
func (r *Replica) Skip(ticks int) {
	for range ticks {
		r.node.Tick()
	}
}
