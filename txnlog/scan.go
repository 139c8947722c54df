package txnlog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/format"
)

// Survey is what [Scan] found. Its fields describe the longest sound prefix.
type Survey struct {
	// Last is the last zxid, and never below the one that the scan started after.
	Last Zxid
	// Marker is the highest zxid stored as committed, between that one and Last.
	Marker Zxid
	// Missing is set if there is no log at all.
	Missing bool
	// Torn is set if the log ends in an unfinished write.
	Torn bool
	// Frayed is set if it is Torn in a way that bad sectors could have caused too.
	// Entries that were synced may then be gone.
	Frayed bool
	// Tag is a number of the caller's that marks the log, to tell it from others.
	// Scan reads it from the newest segment that has a sound header, and finds zero
	// if none was set. To set it, change it before Open.
	Tag uint64
	// Damage is why the prefix stops short, or nil if nothing is lost.
	Damage *DamageError

	opts    Options
	after   Zxid
	files   []Zxid    // every segment in the folder
	skipped int       // how many of them lie wholly behind after
	sound   []segment // those that follow, as far as they can be read
}

// Segments returns the zxid that each of the log's segments follows, rising.
// The first is the earliest that [Scan] can start after.
func Segments(o Options) ([]Zxid, error) {
	return format.List(o.withDefaults().FS, o.Dir, segmentPrefix)
}

// Scan calls visit with each entry after the given zxid, which is that of the
// caller's snapshot or zero. Visit may keep the entries. Damage is reported in
// the Survey; an error is visit's own, a failed read or [ErrNewer].
//
// A log that ends below after is dead: it was overtaken by a snapshot.
func Scan(o Options, after Zxid, visit func(Entry) error) (*Survey, error) {
	o = o.withDefaults()
	files, err := Segments(o)
	if err != nil {
		return nil, err
	}
	s := &Survey{Last: after, Marker: after, opts: o, after: after, files: files}
	born, err := s.born()
	if err != nil {
		return nil, err
	}
	s.Missing = len(born) == 0
	if s.Missing {
		return s, nil
	}
	if born[0] > after {
		s.Damage = &DamageError{File: o.path(born[0]), Reason: fmt.Sprintf("it follows %v, and the entries from %v to there are missing", born[0], after)}
		return s, nil
	}
	for s.skipped+1 < len(born) && born[s.skipped+1] <= after {
		s.skipped++
	}
	if err := s.walk(born[s.skipped:], visit); err != nil {
		return nil, err
	}
	return s, nil
}

// born returns the segments, but for a newest one whose creation a crash interrupted. Had that
// ever been complete, the seal of the one before would say so. It also reads the tag.
func (s *Survey) born() ([]Zxid, error) {
	born := s.files
	for i, follows := range slices.Backward(s.files) {
		h, size, err := readHeader(s.opts, follows)
		if !format.IsDamage(err) {
			s.Tag = h.tag
			return born, err
		}
		if i == len(s.files)-1 && size <= headerSize+endSize {
			born = born[:i]
		}
	}
	return born, nil
}

// walk reads the segments in order, and stops at the first damage: entries behind a gap are of
// no use, since each builds on all before it.
func (s *Survey) walk(files []Zxid, visit func(Entry) error) error {
	var visitErr error
	for len(files) > 0 {
		seg, err := readSegment(s.opts, files[0], func(seg *segment, e Entry) error {
			if e.Zxid <= s.after {
				return nil
			}
			if e.Prev < s.after {
				return seg.damage(s.opts, fmt.Sprintf("the log goes from %v to %v, past the snapshot at %v", e.Prev, e.Zxid, s.after))
			}
			visitErr = visit(e)
			return visitErr
		})
		if visitErr != nil {
			return visitErr
		}
		if seg.end > 0 {
			s.sound = append(s.sound, seg)
			s.Last, s.Marker = max(s.Last, seg.last), max(s.Marker, seg.marker)
		}
		if err != nil {
			return s.noteDamage(err)
		}
		files = files[1:]
		if len(files) == 0 && seg.sealed && seg.last != seg.follows {
			// A running member may have rolled since the folder was listed.
			s.files, err = Segments(s.opts)
			if err != nil {
				return err
			}
			if i := slices.Index(s.files, seg.last); i >= 0 {
				files = s.files[i : i+1]
			}
		}
		if err := s.checkSuccessor(&seg, files); err != nil {
			return s.noteDamage(err)
		}
	}
	tail := &s.sound[len(s.sound)-1]
	s.Frayed, s.Torn = tail.frayed(), tail.frayed() || tail.littered
	return nil
}

// noteDamage keeps err if it is damage, and returns it otherwise.
func (s *Survey) noteDamage(err error) error {
	if errors.As(err, &s.Damage) {
		return nil
	}
	return err
}

// checkSuccessor requires the next segment to start where this one ends, and to exist if this
// one is sealed. Otherwise a log that lost its newest file would pass for whole.
func (s *Survey) checkSuccessor(seg *segment, later []Zxid) error {
	switch {
	case len(later) > 0 && later[0] == seg.last:
		return nil
	case seg.sealed:
		return &DamageError{File: s.opts.path(seg.last), Reason: "it is missing, though the segment before it leads there"}
	case len(later) > 0:
		return seg.damage(s.opts, fmt.Sprintf("it ends at %v, but the next segment follows %v", seg.last, later[0]))
	}
	return nil
}
