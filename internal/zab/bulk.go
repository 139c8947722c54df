package zab

import (
	"bytes"

	"github.com/zkd/zkd/internal/pack"
)

// Diff, Propose and Notes have an item for every write, so they are packed by
// hand: reflection took a tenth of an ensemble's time. The items of a decoded
// message share one buffer.

// A count on the wire is not a reason to allocate more than this many items.
const maxReserved = 4096

// appendBulk reports false if m is of another kind.
func appendBulk(dst []byte, m Message) ([]byte, bool) {
	begin := func(items int) []byte {
		return pack.Array(pack.Array(pack.Int(append(dst, m.Body.tag()), int64(m.Attempt)), 1), items)
	}
	switch body := m.Body.(type) {
	case Diff:
		return appendEntries(begin(len(body.Entries)), body.Entries), true
	case Propose:
		return appendEntries(begin(len(body.Entries)), body.Entries), true
	case Notes:
		dst = begin(len(body.Notes))
		for _, note := range body.Notes {
			dst = pack.Binary(dst, note)
		}
		return dst, true
	}
	return dst, false
}

func appendEntries(dst []byte, entries []Entry) []byte {
	for _, e := range entries {
		dst = pack.Int(pack.Int(pack.Array(dst, 4), int64(e.Zxid)), int64(e.Prev))
		dst = pack.Binary(pack.Int(dst, e.Kind), e.Data)
	}
	return dst
}

func isBulk(tag byte) bool {
	return tag == Diff{}.tag() || tag == Propose{}.tag() || tag == Notes{}.tag()
}

func decodeBulk(tag byte, data []byte) (Message, error) {
	in := pack.NewReader(bytes.Clone(data))
	m := Message{Attempt: uint64(in.Int64())}
	in.Record(1)
	switch tag {
	case Diff{}.tag():
		m.Body = Diff{Entries: readList(&in, readEntry)}
	case Propose{}.tag():
		m.Body = Propose{Entries: readList(&in, readEntry)}
	default:
		m.Body = Notes{Notes: readList(&in, readBytes)}
	}
	return m, in.Finish()
}

func readList[T any](in *pack.Reader, read func(*pack.Reader) T) []T {
	count := in.Array()
	list := make([]T, 0, min(count, maxReserved))
	for len(list) < count && in.Err() == nil {
		list = append(list, read(in))
	}
	return list
}

func readEntry(in *pack.Reader) Entry {
	in.Record(4)
	zxid, prev, kind := in.Int64(), in.Int64(), in.Int32()
	if kind != int32(KindData) && kind != int32(KindMembership) {
		in.Expected("a kind of entry")
	}
	return Entry{Zxid: Zxid(zxid), Prev: Zxid(prev), Kind: Kind(kind), Data: readBytes(in)}
}

// readBytes refuses nil, which no sender writes.
func readBytes(in *pack.Reader) []byte {
	data := in.Binary()
	if data == nil {
		in.Expected("bytes")
	}
	return data
}
