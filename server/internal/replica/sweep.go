package replica

import (
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

// sweep is a leader's way through the container and TTL nodes. It goes in slices, one at a
// time, so a client's write waits for one slice however many nodes are due. The next follows as
// soon as the last one's deletes are applied, or on the next tick if it had none.
type sweep struct {
	next    time.Time // when to start again from the top
	rest    string    // the path at which the next slice starts; empty between sweeps
	awaited zab.Zxid  // the last delete of the slice under way, or zero
}

func (r *Replica) startSweep() {
	r.lead.sweep.next, r.lead.sweep.rest = r.cfg.Now().Add(r.cfg.SweepInterval), "/"
}

func (r *Replica) tickSweep() {
	s := &r.lead.sweep
	if s.rest == "" && !r.cfg.Now().Before(s.next) {
		r.startSweep()
	}
	if s.awaited == 0 {
		r.sweepSlice()
	}
}

func (r *Replica) sweepApplied() {
	if s := &r.lead.sweep; s.awaited != 0 && s.awaited <= r.applied {
		s.awaited = 0
		r.sweepSlice()
	}
}

func (r *Replica) sweepSlice() {
	s := &r.lead.sweep
	if s.rest == "" {
		return
	}
	var due []string
	due, s.rest = r.lead.planner.Sweepable(r.cfg.Now().UnixMilli(), s.rest)
	for _, path := range due {
		at, ok := r.nextSlot()
		if !ok {
			return
		}
		if txn := r.lead.planner.Sweep(at.zxid, at.ms(), path); txn != nil {
			r.propose(txn, tree.Origin{}, 0)
			s.awaited = at.zxid
		}
	}
}

// Sweep makes a leader propose deleting all container and TTL nodes that are due, with no
// pause between slices. It is for a driver that has moved the session clock.
func (r *Replica) Sweep() {
	if r.lead == nil {
		return
	}
	for r.startSweep(); r.lead.sweep.rest != ""; {
		r.sweepSlice()
	}
}
