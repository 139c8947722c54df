package store

import (
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// Seat says who is starting on the folders, by its configuration.
type Seat struct {
	ID         zab.ID
	Members    []zab.Member // this one included
	Standalone bool
	Dynamic    bool // the ensemble may have grown beyond Members
}

// holder returns whom a folder is bound to once it has served. A standalone server's takes any id.
func (s *Seat) holder() zab.ID {
	if !s.inEnsemble() {
		return zab.Nobody
	}
	return s.ID
}

func (s *Seat) inEnsemble() bool { return s != nil && !s.Standalone }

// hasNoPeer reports whether nobody could restore what this member has lost, so
// that loss is an error instead of a reason for quarantine.
func (s *Seat) hasNoPeer() bool {
	if !s.inEnsemble() {
		return s != nil
	}
	return !s.Dynamic && slices.Equal(zab.Membership{Members: s.Members}.Voters(), []zab.ID{s.ID})
}

// isNewcomer reports whether the history comes from a backup or a standalone server,
// and so could have been put in any member's place.
func (s *survey) isNewcomer(e zab.Epochs) bool {
	if !s.opts.Seat.inEnsemble() || s.blank() || slices.ContainsFunc(s.memberships, isShared) {
		return false
	}
	if e.Standing == zab.Intact {
		return s.binding.Member == zab.Nobody
	}
	return s.Snapshot != 0 && s.loggedEnsemble() == 0 && e.Ensemble == 0 // a backup, without its log or its epochs
}

func isShared(m zab.Membership) bool { return len(m.Members) > 1 }

// forks reports whether this start would serve an ensemble's history alone. It
// would open epochs and log entries that the others know nothing of, and those
// must never meet theirs under one id: a private epoch would win the next vote.
func (s *survey) forks() bool {
	seat := s.opts.Seat
	if seat == nil || len(seat.Members) > 1 || s.Epochs.Standing != zab.Intact {
		return false
	}
	shared := slices.ContainsFunc(s.memberships, func(m zab.Membership) bool {
		return isShared(m) && (s.Epochs.Ensemble == 0 || m.Ensemble == s.Epochs.Ensemble)
	})
	if seat.Standalone {
		return shared || s.binding.Member != zab.Nobody
	}
	outranked := slices.ContainsFunc(s.memberships, func(m zab.Membership) bool { return m.Dynamic })
	return shared && !outranked
}

// clingsToItsFork reports whether a member that forked under reconfiguration would
// go on serving alone, though its configuration lists others again.
func (s *survey) clingsToItsFork() bool {
	if s.binding.Parent == 0 || !s.opts.Seat.inEnsemble() || len(s.opts.Seat.Members) == 1 || len(s.memberships) == 0 {
		return false
	}
	newest := s.memberships[len(s.memberships)-1]
	return newest.Dynamic && len(newest.Members) == 1
}
