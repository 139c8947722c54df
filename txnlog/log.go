package txnlog

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/zkd/zkd/internal/vfs"
)

const (
	// A sync that need not grow the file is about twice as fast, so small
	// batches carry zeros for those to come. The step doubles up to a size that
	// adds about a millisecond.
	minZeroStep = 16 << 10
	maxZeroStep = 512 << 10
	memZeroStep = 256 // enough for simulations to meet zeros
	// Zeroing for batches this large would write everything twice and save little.
	largeBatch = 64 << 10

	maxIdleBuffer = 1 << 20
)

// Log is an open log. Purge may run beside the other methods, which are for
// one goroutine at a time. After a disk error they all return that error: a
// sync that succeeds after one has failed proves nothing.
type Log struct {
	opts     Options
	tag      uint64
	file     vfs.File
	tail     segment // the newest segment, which file holds
	zeroed   int64   // the size of file
	marker   Zxid
	unsynced bool
	buf      []byte

	mu       sync.Mutex // never held across I/O
	segments []Zxid     // the zxid that each follows, rising
	floor    Zxid       // a snapshot covers the entries up to here
	err      error
}

// Last returns the zxid of the last entry written, synced or not.
func (l *Log) Last() Zxid { return l.tail.last }

// Write appends one batch: entries that continue the log, and a marker saying
// how far the log is known to be committed. Either may be empty or zero.
// The batch is durable once Sync returns; Write first syncs any earlier one.
func (l *Log) Write(entries []Entry, marker Zxid) error {
	// A scan takes each batch as proof that all before it was synced. With two
	// in flight, a power cut that tore the first would look like damage.
	if err := l.Sync(); err != nil {
		return err
	}
	last := l.tail.last
	for i := range entries {
		e := &entries[i]
		if e.Prev != last || e.Zxid <= last {
			return fmt.Errorf("entry %v follows %v, so it cannot be logged after %v", e.Zxid, e.Prev, last)
		}
		if len(e.Data) > maxEntryBytes {
			return fmt.Errorf("entry %v is too large to log: %d bytes", e.Zxid, len(e.Data))
		}
		last = e.Zxid
	}
	if l.tail.end >= l.opts.SegmentBytes && l.tail.last != l.tail.follows {
		if err := l.fail(l.roll()); err != nil {
			return err
		}
	}
	l.marker = max(l.marker, min(marker, last))
	return l.fail(l.writeBatch(entries))
}

// writeBatch writes the batch over the last end frame and a new end behind it, in one call.
func (l *Log) writeBatch(entries []Entry) error {
	size := frameOverhead + entryOverhead + endSize // covers the batch's own frames
	for i := range entries {
		size += frameOverhead + entryOverhead + len(entries[i].Data)
	}
	e := encoder{buf: slices.Grow(l.buf[:0], size), base: l.tail.end, salt: l.tail.salt}
	e.batch(l.marker)
	for i := range entries {
		e.entry(&entries[i])
	}
	end := e.offset()
	e.stop(frameEnd)
	if e.offset() > l.zeroed {
		e.buf = append(e.buf, make([]byte, l.zeroStep(e.offset(), len(e.buf)))...)
		l.zeroed = e.offset()
	}
	if cap(e.buf) <= maxIdleBuffer {
		l.buf = e.buf
	}
	if _, err := l.file.WriteAt(e.buf, e.base); err != nil {
		return err
	}
	l.tail.end, l.tail.exposed, l.unsynced = end, len(entries) > 0, true
	if len(entries) > 0 {
		l.tail.last = entries[len(entries)-1].Zxid
	}
	return nil
}

// zeroStep returns how many zeros to write behind a batch that grows the file.
func (l *Log) zeroStep(end int64, batchBytes int) int64 {
	step := min(max(end, minZeroStep), maxZeroStep)
	if batchBytes >= largeBatch {
		return 0
	} else if !l.opts.FS.Real() {
		step = memZeroStep
	}
	return max(0, min(step, l.opts.SegmentBytes-end))
}

// Sync makes the last batch durable.
func (l *Log) Sync() error {
	if err := l.fail(nil); err != nil || !l.unsynced {
		return err
	}
	l.unsynced = false
	return l.fail(l.file.Sync())
}

// Close closes the log. It does not sync.
func (l *Log) Close() error {
	var err error
	if l.fail(nil) == nil && l.tail.exposed && !l.unsynced {
		err = l.writeBatch(nil) // from now on, rot in the last entries cannot pass for a tear
	}
	_ = l.fail(fs.ErrClosed)
	return errors.Join(err, vfs.Release(&l.file))
}

// roll starts the next segment, and only then seals this one. A seal says that the next
// exists, so in the other order a crash would look like a lost segment.
func (l *Log) roll() error {
	file, tail := l.file, l.tail
	l.file = nil
	if err := l.create(tail.last); err != nil {
		return errors.Join(err, file.Close())
	}
	if err := sealAndClose(file, tail); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.segments = append(l.segments, tail.last)
	return nil
}

// create durably makes an empty segment the open one.
func (l *Log) create(follows Zxid) (err error) {
	l.tail = l.emptySegment(follows)
	e := encoder{buf: l.tail.encode(), salt: l.tail.salt}
	e.stop(frameEnd)
	l.zeroed = e.offset()
	l.file, err = l.opts.FS.Create(l.opts.path(follows))
	if err != nil {
		return err
	}
	if err = vfs.WriteAndSync(l.file, e.buf, 0); err != nil {
		return err
	}
	return l.opts.FS.SyncDir(l.opts.Dir)
}

func (l *Log) emptySegment(follows Zxid) segment {
	h := header{version: segmentVersion, follows: follows, salt: l.newSalt(), tag: l.tag}
	return segment{header: h, last: follows, end: headerSize, ended: true}
}

func (l *Log) newSalt() salt {
	if l.opts.Rand != nil {
		return salt(l.opts.Rand.Uint64())
	}
	var b [8]byte
	_, _ = rand.Read(b[:]) // never fails
	return salt(binary.BigEndian.Uint64(b[:]))
}

// fail records err, if it is the first, and returns the first.
func (l *Log) fail(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = cmp.Or(l.err, err)
	return l.err
}
