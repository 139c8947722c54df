package store

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/snapshot"
)

// judge decides what the member may still be trusted with. Lost entries put it in quarantine,
// and lost epochs make it amnesic. The operator's [OverrideFile] overrules both. Without that,
// a member that has no peer to sync from is refused.
func (s *survey) judge() error {
	e, reached := s.epochs.Epochs, s.log.Last.Epoch()
	historyLoss, epochLoss := s.historyLoss(), s.epochLoss()
	s.Damage = append(s.Damage, s.epochs.Damage...)
	for _, loss := range []error{historyLoss, epochLoss} {
		if loss != nil {
			s.Damage = append(s.Damage, loss)
		}
	}
	switch {
	case epochLoss != nil:
		e.Accepted, e.PromisedTo, e.Current, e.Standing = max(e.Accepted, reached), zab.Nobody, reached, zab.Amnesic
	case historyLoss != nil && e.Standing != zab.Amnesic:
		e.Standing = zab.Quarantined
	}
	e.Provisional = e.Provisional || s.isNewcomer(e)
	e.Frayed = e.Frayed || s.log.Frayed && !s.blank()
	s.loss, s.recorded, s.Epochs = errors.Join(historyLoss, epochLoss), e, e

	lost := e.Standing >= zab.Quarantined
	switch {
	case s.Initialized:
		if lost {
			// Its vote must not claim a history that it may no longer hold, and beat one that does.
			s.Epochs.Current = min(e.Current, reached)
		} else if s.blank() {
			s.Epochs.PromisedTo = zab.Nobody
		}
		s.Epochs.Standing, s.Epochs.Provisional, s.Epochs.Frayed = zab.Intact, false, false
	case lost && s.opts.Seat.hasNoPeer():
		return s.refusal()
	}
	return nil
}

// historyLoss returns why entries that were once durable here may be gone, or nil.
func (s *survey) historyLoss() error {
	switch {
	case s.log.Damage != nil:
		return s.log.Damage
	case s.log.Missing && !s.blank():
		return fmt.Errorf("the log is missing: %s has no sound file named log.*", s.opts.LogDir)
	case len(s.badSnapshots) > 0 && s.log.Last < s.badSnapshots[0]:
		return fmt.Errorf("the log ends at %v, so it cannot stand in for %s", s.log.Last, snapshot.Path(s.opts.DataDir, s.badSnapshots[0]))
	case s.log.Last < s.binding.Reach:
		return fmt.Errorf("the log once reached %v, but now ends at %v: %s is damaged, or an older copy", s.binding.Reach, s.log.Last, s.newestSegment())
	}
	return nil
}

// epochLoss returns why the member may have forgotten a promise, or nil.
func (s *survey) epochLoss() error {
	switch {
	case s.blank():
		return nil
	case !s.epochs.Found:
		return fmt.Errorf("the epochs are lost: neither %s nor epochs.b is sound", filepath.Join(s.opts.DataDir, "epochs.a"))
	case !s.logMatches():
		// Either may be the older one, so neither is believed.
		return fmt.Errorf("the log in %s and the epochs in %s are from different times: this member has run without one of them",
			s.opts.LogDir, s.opts.DataDir)
	case s.epochs.Epochs.Accepted < s.log.Last.Epoch():
		return fmt.Errorf("the epochs in %s are an older copy: they end at epoch %d, and the log reaches %v",
			s.opts.DataDir, s.epochs.Epochs.Accepted, s.log.Last)
	}
	return nil
}

func (s *survey) refusal() error {
	cause := errors.Join(s.Damage...)
	if s.loss == nil {
		cause = fmt.Errorf("%s belongs to a member that is %v", s.opts.DataDir, s.Epochs.Standing)
	}
	return fmt.Errorf("%w\nacknowledged writes may be lost, and a standalone server has no peer to restore them: "+
		"put the files back, restore a backup, or create the file %s to start with the history up to %v",
		cause, filepath.Join(s.opts.DataDir, OverrideFile), s.log.Last)
}
