package slab

import "encoding/binary"

const (
	shelfPageBytes = 32 << 10
	ownerBytes     = 4
)

// shelf is a row of cells of one width. Each begins with the Ref of the record
// that owns it, so that it can be moved.
type shelf struct {
	width, perPage uint32
	count          uint32
	pages          [][]byte
}

func newShelf(width uint32) shelf { return shelf{width: width, perPage: shelfPageBytes / width} }

func (s *shelf) cell(n uint32) []byte {
	return s.pages[n/s.perPage][n%s.perPage*s.width:][:s.width]
}

func (s *shelf) owner(n uint32) Ref { return Ref(binary.LittleEndian.Uint32(s.cell(n))) }

func (s *shelf) setOwner(n uint32, r Ref) { binary.LittleEndian.PutUint32(s.cell(n), uint32(r)) }

// push adds a cell at the end.
func (s *shelf) push(owner Ref) uint32 {
	n := s.count
	page := n / s.perPage
	if int(page) == len(s.pages) {
		s.pages = append(s.pages, nil)
	}
	extend(s.pages, page, int((n%s.perPage+1)*s.width), shelfPageBytes)
	s.count++
	s.setOwner(n, owner)
	return n
}

// trim drops the cells at the end that have no owner. It spares one empty page,
// or a cell that comes and goes would cost a page each time.
func (s *shelf) trim() {
	for s.count > 0 && s.owner(s.count-1) == None {
		s.count--
	}
	if kept := int((s.count+s.perPage-1)/s.perPage) + 1; kept < len(s.pages) {
		clear(s.pages[kept:])
		s.pages = s.pages[:kept]
	}
}
