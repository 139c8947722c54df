package watch

import "maps"

// byPath is a map that gives memory back as it empties, which Go's own never does: a connection
// that once had a million watches would hold room for them for as long as it lived.
type byPath struct {
	all  map[string]*watch
	peak int
}

func (p *byPath) put(path string, w *watch) {
	if p.all == nil {
		p.all = make(map[string]*watch)
	}
	p.all[path] = w
	p.peak = max(p.peak, len(p.all))
}

func (p *byPath) remove(path string) {
	const smallPeak, sparse = 256, 16
	if delete(p.all, path); p.peak > smallPeak && len(p.all) < p.peak/sparse {
		fitting := make(map[string]*watch, len(p.all))
		maps.Copy(fitting, p.all)
		p.all, p.peak = fitting, len(fitting)
	}
}
