package txnlog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

// Truncate durably drops the entries after keep, which must be in the log and
// not below the marker. A crash part-way leaves a prefix that includes keep.
func (l *Log) Truncate(keep Zxid) error {
	if err := l.Sync(); err != nil || keep == l.tail.last {
		return err
	}
	l.mu.Lock()
	segments, committed := slices.Clone(l.segments), max(l.marker, l.floor)
	l.mu.Unlock()
	if keep < committed {
		return fmt.Errorf("cannot truncate the log to %v: it is committed up to %v", keep, committed)
	}
	target, exact := slices.BinarySearch(segments, keep)
	if !exact {
		target--
	}
	kept, err := l.readUpTo(segments[target], keep)
	if err != nil {
		return l.fail(err)
	}
	if kept.last != keep {
		return fmt.Errorf("cannot truncate the log to %v: it has no such entry", keep)
	}
	for i := len(segments) - 1; i > target; i-- {
		if err := l.dropNewest(segments[i-1], segments[i]); err != nil {
			return l.fail(err)
		}
	}
	return l.fail(l.endAt(kept))
}

// readUpTo describes a segment as it would be without the entries after keep.
func (l *Log) readUpTo(follows, keep Zxid) (segment, error) {
	enough := errors.New("reached")
	seg, err := readSegment(l.opts, follows, func(_ *segment, e Entry) error {
		if e.Zxid > keep {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return seg, err
}

// dropNewest unseals the segment before the newest, and only then removes the newest. In the
// other order a crash would leave a seal that leads nowhere, which is damage.
func (l *Log) dropNewest(before, newest Zxid) error {
	seg, err := l.readUpTo(before, newest)
	if err != nil {
		return err
	}
	if err := l.endAt(seg); err != nil {
		return err
	}
	l.mu.Lock()
	l.segments = l.segments[:len(l.segments)-1]
	l.mu.Unlock()
	if err := l.opts.FS.Remove(l.opts.path(newest)); err != nil {
		return err
	}
	return l.opts.FS.SyncDir(l.opts.Dir)
}

// Reset replaces the log with an empty one that follows z, the zxid of a
// durable snapshot above the last entry.
func (l *Log) Reset(z Zxid) error {
	if err := l.fail(nil); err != nil {
		return err
	}
	if z <= l.tail.last {
		return fmt.Errorf("cannot reset the log to %v: it already reaches %v", z, l.tail.last)
	}
	return l.fail(l.restart(z))
}

// restart makes the new segment durable before it removes the old ones, so that no crash
// leaves the folder without a log, which would count as a loss.
func (l *Log) restart(z Zxid) error {
	if err := vfs.Release(&l.file); err != nil {
		return err
	}
	if err := l.create(z); err != nil {
		return err
	}
	l.marker, l.unsynced = z, false
	l.mu.Lock()
	dead := l.segments
	l.segments, l.floor = []Zxid{z}, z
	l.mu.Unlock()
	if len(dead) == 0 {
		return nil
	}
	if err := l.remove(dead); err != nil {
		return err
	}
	return l.opts.FS.SyncDir(l.opts.Dir)
}

// Purge removes the segments that hold nothing after z, the zxid of a durable
// snapshot. It never holds up a Write.
func (l *Log) Purge(z Zxid) error {
	l.mu.Lock()
	n := 0
	for n+1 < len(l.segments) && l.segments[n+1] <= z {
		n++
	}
	behind, err := l.segments[:n], l.err
	l.segments, l.floor = l.segments[n:], max(l.floor, z)
	l.mu.Unlock()
	if err != nil {
		return err
	}
	return l.fail(l.remove(behind))
}

func (l *Log) remove(segments []Zxid) error {
	for _, follows := range segments {
		if err := format.Remove(l.opts.FS, l.opts.path(follows)); err != nil {
			return err
		}
	}
	return nil
}
