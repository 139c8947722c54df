package txnlog

import (
	"bytes"
	"encoding/binary"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
)

const (
	segmentPrefix  = "log."
	segmentMagic   = "zkd-log\n"
	segmentVersion = 2

	headerSize    = format.StampSize + 8 + 8 + 8 + 4
	endSize       = frameOverhead + 8
	frameOverhead = 4 + 4 + 1
	entryOverhead = 8 + 8 + 1
	maxEntryBytes = 1<<31 - 1 - entryOverhead
)

type frameType byte

const (
	frameBatch frameType = iota + 1
	frameEntry
	frameSeal
	frameEnd
)

// salt is a random number in each segment's header, which goes into every frame's checksum.
// Clients never see it, so no data of theirs can pass for a frame.
type salt uint64

func (s salt) checksum(offset int64, data []byte) uint32 {
	return format.Checksum(uint32(s)^uint32(offset), data)
}

// header opens a segment. That of version 1 has no tag.
type header struct {
	version uint32
	follows Zxid
	salt    salt
	tag     uint64
}

func (h header) size() int64 {
	if h.version == 1 {
		return headerSize - 8
	}
	return headerSize
}

func (h header) encode() []byte {
	words := []uint64{uint64(h.follows), uint64(h.salt), h.tag}
	data, _ := binary.Append(format.Stamp(segmentMagic, segmentVersion), binary.BigEndian, words) // their size is fixed, so this cannot fail
	return format.AppendChecksum(data)
}

func decodeHeader(path string, follows Zxid, data []byte) (header, error) {
	if err := format.CheckStamp(path, 0, data, segmentMagic, segmentVersion); err != nil {
		return header{}, err
	}
	h, body := header{version: format.Version(data), follows: follows}, data[format.StampSize:]
	if int64(len(data)) < h.size() || !format.Checked(data[:h.size()]) {
		return header{}, &DamageError{File: path, Offset: format.StampSize, Reason: "the header fails its checksum"}
	}
	if named := Zxid(binary.BigEndian.Uint64(body)); named != follows {
		return header{}, &DamageError{File: path, Offset: format.StampSize, Reason: "its name differs from its header, which follows " + named.String()}
	}
	h.salt = salt(binary.BigEndian.Uint64(body[8:]))
	if h.version > 1 {
		h.tag = binary.BigEndian.Uint64(body[16:])
	}
	return h, nil
}

// encoder builds frames that will be written at base.
type encoder struct {
	buf  []byte
	base int64
	salt salt
}

// frame appends a frame whose payload is the words and then the parts.
func (e *encoder) frame(t frameType, words []uint64, parts ...[]byte) {
	start := len(e.buf)
	e.buf = append(e.buf, 0, 0, 0, 0, 0, 0, 0, 0, byte(t)) // the checksum and length are filled in below
	for _, w := range words {
		e.buf = binary.BigEndian.AppendUint64(e.buf, w)
	}
	for _, part := range parts {
		e.buf = append(e.buf, part...)
	}
	frame := e.buf[start:]
	binary.BigEndian.PutUint32(frame[4:], uint32(len(frame)-frameOverhead))
	binary.BigEndian.PutUint32(frame, e.salt.checksum(e.base+int64(start), frame[4:]))
}

func (e *encoder) batch(marker Zxid) {
	e.frame(frameBatch, []uint64{uint64(e.salt), uint64(marker)})
}

// stop adds an end or a seal. They are of one size, so each can overwrite the other.
func (e *encoder) stop(t frameType) { e.frame(t, []uint64{uint64(e.salt)}) }

// offset is where the next frame will lie.
func (e *encoder) offset() int64 { return e.base + int64(len(e.buf)) }

func (e *encoder) entry(entry *Entry) {
	e.frame(frameEntry, []uint64{uint64(entry.Zxid), uint64(entry.Prev)}, []byte{byte(entry.Kind)}, entry.Data)
}

// decodeFrame returns the frame at offset, or type zero if no sound one is there.
func decodeFrame(data []byte, offset int64, s salt) (frameType, []byte) {
	rest := data[offset:]
	if len(rest) < frameOverhead {
		return 0, nil
	}
	t, length := frameType(rest[8]), int64(binary.BigEndian.Uint32(rest[4:]))
	plausible := t == frameBatch && length == 16 || (t == frameSeal || t == frameEnd) && length == 8 || t == frameEntry && length >= entryOverhead
	end := frameOverhead + length
	if !plausible || end > int64(len(rest)) || s.checksum(offset, rest[4:end]) != binary.BigEndian.Uint32(rest) {
		return 0, nil
	}
	return t, rest[frameOverhead:end:end]
}

func decodeEntry(payload []byte) Entry {
	e := Entry{
		Zxid: Zxid(binary.BigEndian.Uint64(payload)),
		Prev: Zxid(binary.BigEndian.Uint64(payload[8:])),
		Kind: zab.Kind(payload[16]),
	}
	if len(payload) > entryOverhead {
		e.Data = payload[entryOverhead:]
	}
	return e
}

// syncedPast reports whether a batch or a seal starts after offset, which
// proves that the bytes at offset had been synced.
func syncedPast(data []byte, offset int64, s salt) bool {
	needle := binary.BigEndian.AppendUint64(nil, uint64(s))
	for from := offset + frameOverhead + 1; from < int64(len(data)); from++ {
		i := bytes.Index(data[from:], needle)
		if i < 0 {
			break
		}
		from += int64(i)
		if t, _ := decodeFrame(data, from-frameOverhead, s); t == frameBatch || t == frameSeal {
			return true
		}
	}
	return false
}
