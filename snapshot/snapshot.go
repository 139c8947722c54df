// Package snapshot stores immutable streams of checksummed blocks, in key order.
//
// [Create] writes one under a temporary name, and [Writer.Commit] verifies it
// and gives it its real name. [Open] verifies a whole file before it reads any
// block. Both work in bounded memory, and neither starts a goroutine.
//
//	file:   body | footer
//	footer: membership | tag 8 | zxid 8 | blocks 8 | body length 8 | body crc 4 |
//	        membership length 4 | layout 1 | crc 4 | stamp 16
//	block:  key length 4 | key | data | crc 4
//
// On the real disk the body is a bbolt database of blocks, so that one can be
// found without reading the rest. bbolt needs a real file, so on any other disk
// the blocks lie end to end, each after its length.
package snapshot

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

const (
	prefix     = "snapshot."
	tempSuffix = ".tmp"
)

// Header says what a snapshot is of.
type Header struct {
	Zxid       Zxid
	Membership []byte // opaque
	Tag        uint64 // a number of the caller's, to tell its own files from others
}

// Info describes a snapshot's file.
type Info struct {
	Header
	Blocks int64
	Bytes  int64
}

// Path returns where the snapshot at z lies in dir.
func Path(dir string, z Zxid) string { return format.Path(dir, prefix, z) }

// List returns the zxids of the snapshots in dir, oldest first.
func List(disk FS, dir string) ([]Zxid, error) { return format.List(vfs.OrOS(disk), dir, prefix) }

// Stat describes a snapshot without verifying its blocks.
func Stat(disk FS, dir string, z Zxid) (Info, error) {
	f, err := vfs.OrOS(disk).Open(Path(dir, z))
	if err != nil {
		return Info{}, err
	}
	foot, err := readFooter(f, Path(dir, z), z)
	return foot.Info, errors.Join(err, f.Close())
}

// Sweep removes what writers that crashed left in dir. None may be at work.
func Sweep(disk FS, dir string) error {
	isTemp := func(name string) bool { return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, tempSuffix) }
	return format.RemoveMatching(vfs.OrOS(disk), dir, isTemp)
}

const blockOverhead = 4 + 4

func appendBlock(dst []byte, b Block) []byte {
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(b.Key)))
	dst = append(append(dst, b.Key...), b.Data...)
	return binary.BigEndian.AppendUint32(dst, format.Checksum(0, dst[start:]))
}

func decodeBlock(data []byte) (b Block, ok bool) {
	if len(data) < blockOverhead || !format.Checked(data) {
		return Block{}, false
	}
	keyLength, rest := int64(binary.BigEndian.Uint32(data)), data[4:len(data)-4]
	if keyLength > int64(len(rest)) {
		return Block{}, false
	}
	return Block{Key: rest[:keyLength:keyLength], Data: rest[keyLength:len(rest):len(rest)]}, true
}
