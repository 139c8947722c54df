package txnlog

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/zkd/zkd/internal/vfs"
)

// segment describes the sound part of one file.
type segment struct {
	header
	last      Zxid
	marker    Zxid
	lastBatch int64 // where the final batch starts; zero if there is none
	end       int64 // where the sound frames stop, the end or seal aside
	exposed   bool  // the final batch has entries, and no later one shows that they were synced
	sealed    bool  // a seal lies at end: the next segment exists
	ended     bool  // an end frame lies at end
	littered  bool  // something but zeros lies past the sound frames
}

// frayed reports whether the file may once have held more. Version 1 has no
// end frames, so there only litter shows it.
func (s *segment) frayed() bool { return !s.ended && !s.sealed && (s.version > 1 || s.littered) }

func (s *segment) damage(o Options, reason string) *DamageError {
	return &DamageError{File: o.path(s.follows), Offset: s.end, Reason: reason}
}

// readSegment walks a file's entries. On an error the segment describes what
// came before it; its end is zero if even the header is bad.
func readSegment(o Options, follows Zxid, visit func(s *segment, e Entry) error) (s segment, err error) {
	data, err := vfs.ReadFile(o.FS, o.path(follows))
	if err != nil {
		return s, err
	}
	s.header, err = decodeHeader(o.path(follows), follows, data)
	if err != nil {
		return s, err
	}
	s.last, s.end = follows, s.size()
	var claimed Zxid
	for {
		t, payload := decodeFrame(data, s.end, s.salt)
		switch t {
		case frameBatch:
			claimed = Zxid(binary.BigEndian.Uint64(payload[8:]))
			s.lastBatch, s.exposed = s.end, false
		case frameEntry:
			e := decodeEntry(payload)
			if e.Prev != s.last || e.Zxid <= e.Prev {
				return s, s.damage(o, fmt.Sprintf("entry %v follows %v, but comes after %v", e.Zxid, e.Prev, s.last))
			}
			if err := visit(&s, e); err != nil {
				return s, err
			}
			s.last, s.exposed = e.Zxid, true
		case frameSeal:
			s.sealed = true
			return s, nil
		default:
			// This is the end frame, or no sound frame at all. Only the last batch can be
			// torn, so with another behind it, bytes that were synced have gone bad.
			if syncedPast(data, s.end, s.salt) {
				return s, s.damage(o, fmt.Sprintf("the record after %v fails its checksum, and later batches follow it", s.last))
			}
			rest := data[s.end:]
			s.ended = t == frameEnd
			if s.ended {
				rest = rest[endSize:]
			}
			s.littered = bytes.Count(rest, []byte{0}) < len(rest)
			return s, nil
		}
		// A marker may name entries of its own batch that a tear took.
		s.marker = max(s.marker, min(claimed, s.last))
		s.end += int64(frameOverhead + len(payload))
	}
}

// readHeader also returns the size of the file.
func readHeader(o Options, follows Zxid) (h header, size int64, err error) {
	f, err := o.FS.Open(o.path(follows))
	if err != nil {
		return h, 0, err
	}
	defer func() { _ = f.Close() }()
	if size, err = f.Size(); err != nil {
		return h, 0, err
	}
	data := make([]byte, min(size, headerSize))
	if _, err = f.ReadAt(data, 0); err != nil {
		return h, 0, err
	}
	h, err = decodeHeader(o.path(follows), follows, data)
	return h, size, err
}
