package snapshot

import (
	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
)

// These types are aliases, shared with quorum and txnlog. go doc does not follow
// an alias, so each comment lists the fields and methods.

// Zxid places a snapshot in the history: an epoch in the high half, and a counter
// from 1 in the low. Zero is the empty history.
//
//	Epoch() uint32           that of the leader that proposed the entry
//	Counter() uint32         its place within the epoch
//	Follows(prev Zxid) bool  whether it may come directly after prev
//	String() string          epoch:counter
type Zxid = zab.Zxid

// MakeZxid joins an epoch and a counter.
func MakeZxid(epoch, counter uint32) Zxid { return zab.MakeZxid(epoch, counter) }

// Block is one piece of a snapshot.
//
//	Key  []byte  keys rise strictly through a snapshot
//	Data []byte
type Block = zab.Block

// FS is a disk. Pass nil, for the real one: the others are zkd's own.
type FS = vfs.FS

// DamageError reports bytes that are not what was written, or a file that is
// missing. The Error method is on the pointer, so give errors.As a **DamageError.
//
//	File   string  its path
//	Offset int64   where the damage was noticed
//	Reason string
type DamageError = format.DamageError

// ErrNewer is wrapped by the error for a sound file in a later release's format.
// That is not damage: leave the file as it is. It is the same value in txnlog and snapshot.
var ErrNewer = format.ErrNewer
