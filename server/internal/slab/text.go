package slab

import "bytes"

// Byte strings up to maxShort lie on shelves, whose widths go up in steps.
// Longer ones are few for the memory they take, so the collector may have them.
const (
	widthStep = 8
	maxShort  = 512
)

// text names a byte string in a textStore. The zero value is the empty one.
type text struct{ cell, size uint32 }

func (t text) short() bool { return t.size > 0 && t.size <= maxShort }

func (t text) shelf() int { return int(ownerBytes+t.size-1) / widthStep }

type textStore struct {
	shelves []shelf
	gaps    []text       // the cells freed since the last pack
	long    Pool[[]byte] // never overwritten
}

func addText[B string | []byte](s *textStore, owner Ref, content B) text {
	t := text{size: uint32(len(content))}
	if t.short() {
		for len(s.shelves) <= t.shelf() {
			s.shelves = append(s.shelves, newShelf(uint32(len(s.shelves)+1)*widthStep))
		}
		t.cell = s.shelves[t.shelf()].push(owner)
	} else if t.size > 0 {
		t.cell = s.long.Add(make([]byte, t.size))
	}
	copy(s.bytes(t), content)
	return t
}

func (s *textStore) bytes(t text) []byte {
	switch {
	case t.short():
		return s.shelves[t.shelf()].cell(t.cell)[ownerBytes:][:t.size:t.size]
	case t.size > 0:
		return *s.long.At(t.cell)
	}
	return []byte{}
}

func (s *textStore) free(t text) {
	if t.short() {
		s.shelves[t.shelf()].setOwner(t.cell, None)
		s.gaps = append(s.gaps, t)
	} else if t.size > 0 {
		s.long.Free(t.cell)
	}
}

// replace frees old and stores content, which may be old's own bytes.
func (s *textStore) replace(old text, owner Ref, content []byte) text {
	if t := (text{old.cell, uint32(len(content))}); t.short() && old.short() && t.shelf() == old.shelf() {
		copy(s.bytes(t), content)
		return t
	}
	if room := s.bytes(old); len(room) > maxShort && len(room) == len(content) && &room[0] == &content[0] {
		return old
	}
	t := addText(s, owner, content)
	s.free(old)
	return t
}

// Pack moves the last cell of a shelf into each gap that changes have left.
// Until then, their room is not reused. It ends the life of all bytes that
// [Map.Key] and [Map.Data] have returned.
func (m *Map[V]) Pack() {
	s := &m.texts
	for _, gap := range s.gaps {
		row := &s.shelves[gap.shelf()]
		if row.trim(); gap.cell >= row.count {
			continue
		}
		last := row.count - 1
		owner := m.record(row.owner(last))
		moved := &owner.data
		if key := &owner.key; key.short() && key.shelf() == gap.shelf() && key.cell == last {
			moved = key
		}
		copy(row.cell(gap.cell), row.cell(last))
		moved.cell = gap.cell
		row.setOwner(last, None)
		row.trim()
	}
	const keptGaps = 1024
	if s.gaps = s.gaps[:0]; cap(s.gaps) > keptGaps {
		s.gaps = nil
	}
}

// Keep returns data that came from a [Map] in a form that outlasts changes to
// it. It copies at most a few hundred bytes.
func Keep(data []byte) []byte {
	if len(data) > maxShort {
		return data
	}
	return bytes.Clone(data)
}
