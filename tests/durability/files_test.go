package durability

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"

	"github.com/zkd/zkd/internal/zab"
)

// This file is all that the checker knows of zkd's files. It shares no code with
// the packages that write them, and so none of their mistakes.

var (
	isSegment  = regexp.MustCompile(`/log\.[0-9a-f]{16}$`).MatchString
	isSnapshot = regexp.MustCompile(`/snapshot\.[0-9a-f]{16}$`).MatchString
	isEpochs   = regexp.MustCompile(`/epochs\.[ab]$`).MatchString
)

func zxidInName(path string) zab.Zxid {
	z, _ := strconv.ParseUint(path[len(path)-16:], 16, 64) // a pattern has matched it
	return zab.Zxid(z)
}

// history is what a member could recover after a power cut.
type history struct {
	snapshot zab.Zxid
	entries  map[zab.Zxid]zab.Entry
}

func (d *disk) history() history {
	h := history{entries: map[zab.Zxid]zab.Entry{}}
	for path := range d.survivors(isSnapshot) {
		h.snapshot = max(h.snapshot, zxidInName(path))
	}
	for _, segment := range d.survivors(isSegment) {
		h.addEntries(segment)
	}
	return h
}

// addEntries finds entry frames by their shape, and passes over all else:
//
//	checksum 4 | payload length 4 | type 1 (= 2) | zxid 8 | previous zxid 8 | kind 1 | data
func (h history) addEntries(segment []byte) {
	const typeAt, payloadAt, dataAt, entryType = 8, 9, 26, 2
	for len(segment) >= dataAt {
		skip := bytes.IndexByte(segment[typeAt:], entryType)
		if skip < 0 || len(segment)-skip < dataAt {
			return
		}
		frame := segment[skip:]
		size := payloadAt + int(binary.BigEndian.Uint32(frame[4:]))
		z, prev := zab.Zxid(binary.BigEndian.Uint64(frame[payloadAt:])), zab.Zxid(binary.BigEndian.Uint64(frame[payloadAt+8:]))
		if size >= dataAt && size <= len(frame) && z.Follows(prev) {
			h.entries[z] = zab.Entry{Zxid: z, Prev: prev, Data: frame[dataAt:size]}
			segment = frame[size:]
		} else {
			segment = frame[1:]
		}
	}
}

// reaches reports whether the snapshot and an unbroken chain of entries lead to z.
func (h history) reaches(z zab.Zxid) bool {
	for z > h.snapshot {
		e, logged := h.entries[z]
		if !logged {
			return false
		}
		z = e.Prev
	}
	return true
}

// entryWith returns the entry whose data has these bytes in it, if there is one.
func (h history) entryWith(part []byte) (zab.Zxid, bool) {
	for z, e := range h.entries {
		if bytes.Contains(e.Data, part) {
			return z, true
		}
	}
	return 0, false
}

// epochs returns what both copies vouch for, since either may rot.
//
//	stamp 16 | sequence 8 | accepted 4 | current 4 | ...
func (d *disk) epochs() (accepted, current uint32) {
	const acceptedAt, currentAt = 24, 28
	copies := d.survivors(isEpochs)
	if len(copies) < 2 {
		return 0, 0
	}
	accepted, current = math.MaxUint32, math.MaxUint32
	for _, data := range copies {
		if len(data) < currentAt+4 {
			return 0, 0
		}
		accepted = min(accepted, binary.BigEndian.Uint32(data[acceptedAt:]))
		current = min(current, binary.BigEndian.Uint32(data[currentAt:]))
	}
	return accepted, current
}
