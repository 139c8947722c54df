// Package txnlog is a member's durable log, and the epochs stored beside it.
//
// [Scan] reads a log without changing it. [Survey.Open] repairs what the scan
// found and returns a [Log] to append to. The package starts no goroutine and
// takes no lock on the folder.
//
// Each batch stores a marker: how far the log was known to be committed when it
// was written. A start may apply that much without asking a leader.
//
// A log is a chain of segments, each named for the zxid that it follows:
//
//	segment: header | batch entry entry ... | batch ... | end or seal | zeros
//	header:  stamp 16 | follows 8 | salt 8 | tag 8 | crc 4
//	frame:   crc 4 | length 4 | type 1 | payload
//	  batch: salt 8 | marker 8
//	  entry: zxid 8 | prev 8 | kind 1 | data
//	  end:   salt 8
//	  seal:  salt 8
//
// A batch is one write and one sync, and is written only once all before it is
// durable. So is the seal, which says that a next segment exists. A bad frame
// is therefore damage if a batch or seal follows it, and otherwise a torn
// tail, which is cut. Close appends an empty batch, so that a flipped byte in
// a log at rest is never taken for a tear.
//
// A bad last sector takes many batches at once, and leaves nothing behind them.
// So each write stops with an end frame, which the next overwrites. A log
// without one is frayed: either a write was torn, or synced entries are gone.
// The log cannot tell which. A caller that has noted elsewhere how far it
// reached can: see [EpochFiles.StoreWith].
//
// Entries cannot imitate a batch: the salt is random, and every frame's
// checksum depends on the salt and on the frame's offset.
package txnlog

import (
	"math/rand/v2"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

// Options says where a log is and how it is written.
type Options struct {
	FS  FS
	Dir string
	// SegmentBytes is the size past which a new segment starts. Zero is 4 MiB.
	SegmentBytes int64
	// Rand makes the salts repeatable. Nil draws them from crypto/rand.
	Rand *rand.Rand
}

func (o Options) withDefaults() Options {
	o.FS = vfs.OrOS(o.FS)
	if o.SegmentBytes <= 0 {
		o.SegmentBytes = 4 << 20
	}
	return o
}

func (o Options) path(follows Zxid) string { return format.Path(o.Dir, segmentPrefix, follows) }
