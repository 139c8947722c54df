package slab

// Pages are large so that the list of them stays in the processor's cache.
const cellsPerPage = 1024

// Pool hands out numbered cells. The zero value is ready.
type Pool[T any] struct {
	pages   [][]T
	ledgers []ledger // one for each page
	roomy   []uint32 // the pages with a free cell; the last is filled first
	spared  uint32   // the page that was last emptied
}

type ledger struct {
	used  int
	freed []uint16
}

// Add stores v in a free cell, and returns its number.
func (p *Pool[T]) Add(v T) uint32 {
	n := p.take()
	*p.At(n) = v
	return n
}

// At returns what cell n holds. The next Add may move it.
func (p *Pool[T]) At(n uint32) *T { return &p.pages[n/cellsPerPage][n%cellsPerPage] }

func (p *Pool[T]) take() uint32 {
	if len(p.roomy) == 0 {
		p.roomy = append(p.roomy, uint32(len(p.pages)))
		p.pages, p.ledgers = append(p.pages, nil), append(p.ledgers, ledger{})
	}
	page := p.roomy[len(p.roomy)-1]
	l := &p.ledgers[page]
	cell := l.used
	if last := len(l.freed) - 1; last >= 0 {
		cell, l.freed = int(l.freed[last]), l.freed[:last]
	} else {
		extend(p.pages, page, cell+1, cellsPerPage)
	}
	if l.used++; l.used == cellsPerPage {
		p.roomy = p.roomy[:len(p.roomy)-1]
	}
	return page*cellsPerPage + uint32(cell)
}

// extend makes a page at least so long. The first grows to full by steps, since most maps stay small.
func extend[T any](pages [][]T, page uint32, least, full int) {
	if least <= len(pages[page]) {
		return
	}
	if page == 0 {
		full = min(full, 4*least)
	}
	grown := make([]T, full)
	copy(grown, pages[page])
	pages[page] = grown
}

// Free clears cell n for reuse.
func (p *Pool[T]) Free(n uint32) {
	*p.At(n) = *new(T)
	page := n / cellsPerPage
	l := &p.ledgers[page]
	if l.used == cellsPerPage {
		p.roomy = append(p.roomy, page)
	}
	if l.used--; l.used > 0 {
		l.freed = append(l.freed, uint16(n%cellsPerPage))
		return
	}
	// One empty page is spared, or a cell that comes and goes would cost a page each time.
	if p.spared != page && p.ledgers[p.spared].used == 0 {
		p.pages[p.spared] = nil
	}
	p.spared, l.freed = page, nil
}
