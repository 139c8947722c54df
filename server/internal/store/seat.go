package store

import (
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// Seat says who is starting on the folders, by its configuration. The store holds it against
// what the folders say, to catch a wrong myid or a member that is started alone.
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
	return !s.Dynamic && s.votesAlone()
}

func (s *Seat) votesAlone() bool {
	return slices.Equal(zab.Membership{Members: s.Members}.Voters(), []zab.ID{s.ID})
}

// isNewcomer reports whether the history comes from a backup or a standalone server,
// and so could have been put in any member's place. Such a member is provisional.
func (s *survey) isNewcomer(e zab.Epochs) bool {
	if !s.opts.Seat.inEnsemble() || s.blank() || slices.ContainsFunc(s.memberships, isShared) {
		return false
	}
	if e.Standing == zab.Intact {
		return s.binding.Member == zab.Nobody
	}
	return s.Snapshot != 0 && s.loggedEnsemble() == 0 && e.Ensemble == 0 // a backup, without its log or its epochs
}

func isShared(m zab.Membership) bool { return !zab.IsStandalone(m) }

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

// outgrowsStandalone reports whether a standalone server's history is about to get a
// sole voter. That is a fork too, if a quiet one: an ensemble may have grown from a copy.
func (s *survey) outgrowsStandalone() bool {
	return s.Epochs.Provisional && s.Epochs.Standing == zab.Intact && s.isNewcomer(s.Epochs) && s.loggedEnsemble() != 0 && s.opts.Seat.votesAlone()
}

// refuseStaleFork stops a member that forked, and now lists other voters, if it could not work with them.
func (s *survey) refuseStaleFork() error {
	seat, stored := s.opts.Seat, s.epochs.Epochs
	whole := s.historyLoss() == nil // a loss is left to judge
	if s.binding.Parent == 0 || !seat.inEnsemble() || seat.votesAlone() || len(s.memberships) == 0 || !whole {
		return nil
	}
	var way string
	switch newest := s.memberships[len(s.memberships)-1]; {
	case newest.Dynamic && len(newest.Members) == 1 && newest.Version.Counter() == 1: // logged by that start, and by no reconfig
		way = "list only this member and use reconfig, since its logged membership outranks the server lines"
	case stored.Standing == zab.Intact && stored.Ensemble != 0 && stored.Ensemble != s.memberships[0].Ensemble:
		way = "start it alone once more and stop it cleanly, since that start did not finish"
	default:
		return nil
	}
	return fmt.Errorf("%s began another ensemble when it was started alone: to grow that one, %s; "+
		"to rejoin the first, copy its folders aside and empty them but for myid", s.opts.DataDir, way)
}
