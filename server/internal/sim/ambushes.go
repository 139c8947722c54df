package sim

import (
	"cmp"
	"slices"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// A lost disk does its harm only where the rest of the schedule allows. These
// faults bring such moments about, which chance alone would seldom do.

// stall freezes and cuts off a member that the others give up on at once. When it
// wakes, it still believes in all its links.
func (r *run) stall(m *member) {
	m.pause()
	r.net.partition(m)
	r.hangUpOn(m)
}

// behindDeposedLeader harms a member of a new leader's quorum, which then meets only the old leader.
func (r *run) behindDeposedLeader(*member) {
	old := r.leader()
	if old == nil || !r.maySlip() {
		return
	}
	victim := r.other(old)
	r.stall(old)
	if r.dynamic {
		r.after(2*tick, func() { r.reconfigure(nil) })
	}
	r.after(r.between(3*tick, 10*tick), func() {
		if r.calm {
			return
		}
		r.commit(victim, pick(r.rng, wipe, wipe, r.ruinLastSectors))
		r.net.heal()
		r.net.partition(old, victim)
		victim.start()
		old.resume()
		r.after(20*tick, r.net.heal)
	})
}

// afterPromise wipes a member that has just promised an epoch to a candidate,
// which stands still and so never notices, while the old leader goes on.
func (r *run) afterPromise(*member) {
	leader := r.leader()
	if leader == nil || r.voters < 5 || !r.maySlip() {
		return
	}
	var rebels []*member
	for _, index := range r.rng.Perm(r.voters) {
		if m := r.members[index]; m != leader && len(rebels) < 3 {
			rebels = append(rebels, m)
		}
	}
	slices.SortFunc(rebels, func(a, b *member) int { return cmp.Compare(a.id, b.id) }) // the last wins a tie
	r.net.partition(rebels...)
	r.hangUpOn(slices.DeleteFunc(slices.Clone(r.members), func(m *member) bool { return slices.Contains(rebels, m) })...)
	r.after(r.outage()+4*tick, r.net.heal)
	victim, slow := rebels[0], rebels[1]
	for _, m := range rebels {
		r.net.lane(m, slow).holds = is[zab.LeaderInfo]
	}
	victim.onStep = func(step quorum.Step) {
		victim.onStep = nil
		candidate := r.member(max(victim.replica.Status().Quorum.Leader, 1))
		if step != quorum.EpochAccepted || candidate != rebels[2] {
			return
		}
		r.after(0, func() {
			if !r.maySlip() {
				return
			}
			r.net.lane(candidate, slow).cut(0)
			r.net.heal()
			r.stall(candidate)
			r.net.partition(victim) // until the slow one is back, or the leader would see its quorum go
			r.commit(victim, wipe)
			r.after(2*tick, func() {
				if !r.calm {
					r.net.heal()
					r.net.partition(candidate)
					victim.start()
				}
			})
			r.after(r.between(6*tick, 20*tick), func() {
				r.net.heal()
				candidate.resume()
			})
		})
	}
}

// withLaggard harms one of the two members that hold a write, and takes the
// other away, so that only one that lacks the write is left beside it.
func (r *run) withLaggard(victim *member) {
	if r.voters != 3 || !r.maySlip() {
		return
	}
	laggard := r.other(victim)
	r.stall(laggard)
	r.after(r.between(2*tick, 6*tick), func() {
		if r.calm {
			return
		}
		r.net.heal()
		r.net.partition(victim, laggard)
		r.commit(victim, pick(r.rng, r.ruinLastSectors, r.ruinLastSectors, r.loseFile, r.restoreBackup))
		r.kill(laggard)
		laggard.start()
		victim.start()
		r.after(10*tick, r.net.heal)
	})
}

func is[B zab.Body](body zab.Body) bool {
	_, ok := body.(B)
	return ok
}
