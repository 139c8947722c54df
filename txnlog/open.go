package txnlog

import (
	"errors"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

// Open makes the disk durably hold just what the survey describes, and returns
// the log for appending. Nothing may have changed the folder since the scan.
//
// If there is Damage, the files from there on are kept under names ending in
// ".damaged". Entries that were acknowledged may be among them: record that first.
func (s *Survey) Open() (*Log, error) {
	l := &Log{opts: s.opts, tag: s.Tag, marker: s.Marker, floor: s.after}
	if err := s.open(l); err != nil {
		return nil, errors.Join(err, vfs.Release(&l.file))
	}
	return l, nil
}

// open drops what lies beyond the sound prefix, and then syncs the rest. After a crash, what
// the scan read may be in the page cache alone, and a member must not vote with entries that a
// power cut could still take. (D0)
func (s *Survey) open(l *Log) error {
	if err := s.opts.FS.MkdirAll(s.opts.Dir); err != nil {
		return err
	}
	kept := s.skipped + len(s.sound)
	// A log that ends below the snapshot cannot be continued, so a new one starts there.
	dead := len(s.sound) == 0 || s.sound[len(s.sound)-1].last < s.after
	if dead && s.Damage != nil {
		kept = 0
	}
	if err := s.discard(s.files[kept:]); err != nil {
		return err
	}
	l.segments = slices.Clone(s.files[:kept])
	if dead {
		return l.restart(s.after)
	}
	tail := s.sound[len(s.sound)-1]
	if s.Damage != nil && s.Damage.File == s.opts.path(tail.follows) {
		if err := format.CopyAside(s.opts.FS, s.Damage.File); err != nil {
			return err
		}
	}
	if err := s.retag(l); err != nil {
		return err
	}
	if err := l.endAt(s.sound[len(s.sound)-1]); err != nil {
		return err
	}
	if err := s.opts.FS.SyncDir(s.opts.Dir); err != nil {
		return err
	}
	return s.reseal()
}

// discard takes segments away newest first, so that a crash leaves a chain without a hole.
func (s *Survey) discard(files []Zxid) error {
	drop := format.Remove // without damage, this can only be a segment whose creation was cut short
	if s.Damage != nil {
		drop = format.MoveAside
	}
	for _, follows := range slices.Backward(files) {
		if err := drop(s.opts.FS, s.opts.path(follows)); err != nil {
			return err
		}
	}
	if len(files) == 0 {
		return nil
	}
	return s.opts.FS.SyncDir(s.opts.Dir)
}

// reseal finishes the change of segments that a crash may have interrupted.
func (s *Survey) reseal() error {
	n := len(s.sound)
	if n < 2 || s.sound[n-2].sealed && s.sound[n-1].lastBatch != 0 {
		return nil
	}
	f, err := s.opts.FS.Edit(s.opts.path(s.sound[n-2].follows))
	if err != nil {
		return err
	}
	return sealAndClose(f, s.sound[n-2])
}

// endAt durably makes seg the open segment, and drops the bytes past its end, so
// that none can ever be read as part of a later batch. Its final batch is written
// again, because after a failed sync the cache shows bytes the disk never took.
func (l *Log) endAt(seg segment) (err error) {
	if err = vfs.Release(&l.file); err != nil {
		return err
	}
	l.file, err = l.opts.FS.Edit(l.opts.path(seg.follows))
	if err != nil {
		return err
	}
	l.tail, l.zeroed = seg, seg.end+endSize
	if err = l.file.Truncate(l.zeroed); err != nil {
		return err
	}
	if !seg.ended { // an end with batches still behind it would be damage
		if err = l.file.Sync(); err != nil {
			return err
		}
	}
	e := encoder{buf: make([]byte, seg.end-seg.lastBatch), base: seg.lastBatch, salt: seg.salt}
	if _, err = l.file.ReadAt(e.buf, e.base); err != nil {
		return err
	}
	e.stop(frameEnd)
	return vfs.WriteAndSync(l.file, e.buf, e.base)
}

func sealAndClose(f vfs.File, seg segment) error {
	e := encoder{base: seg.end, salt: seg.salt}
	e.stop(frameSeal)
	return vfs.WriteAndClose(f, e.buf, seg.end)
}
