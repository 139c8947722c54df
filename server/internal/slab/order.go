package slab

import (
	"iter"
	"slices"
	"sort"
)

const maxRun = 512

// Order is a sorted list of Refs. It does not know what they are sorted by, so
// each method is told its place as a [Below]. The zero value is empty.
type Order struct {
	runs   [][]Ref // none is empty, and no two neighbours would fit in half a run
	count  int
	recent int // the run of the last Delete, if it is still there
}

// Below is true for the Refs before some place in an Order, and for no others.
type Below func(Ref) bool

// Len returns the number of Refs.
func (o *Order) Len() int { return o.count }

// find returns a place as a run and an index. Only at the end of the list is
// the index past its run.
func (o *Order) find(below Below) (run, index int) {
	last := len(o.runs) - 1
	if tail := o.runs[last]; below(tail[len(tail)-1]) { // where loads and queues insert
		return last, len(tail)
	}
	run = sort.Search(last, func(i int) bool { return !below(o.runs[i][len(o.runs[i])-1]) })
	refs := o.runs[run]
	return run, sort.Search(len(refs), func(i int) bool { return !below(refs[i]) })
}

// Insert puts r at a place.
func (o *Order) Insert(r Ref, below Below) {
	if o.count++; o.count == 1 {
		o.runs = [][]Ref{{r}}
		return
	}
	run, index := o.find(below)
	switch refs := o.runs[run]; {
	case len(refs) < maxRun:
		o.runs[run] = slices.Insert(refs, index, r)
	case index == maxRun: // a list that only grows at its end keeps its runs full
		o.runs = append(o.runs, append(make([]Ref, 0, maxRun), r))
	default:
		refs = slices.Insert(refs, index, r)
		o.runs = slices.Replace(o.runs, run, run+1, slices.Clone(refs[:maxRun/2]), slices.Clone(refs[maxRun/2:]))
	}
}

// Delete removes r, which lies at a place. Deletes often follow the order, as in a queue or a
// closed session. Looking for r beside the last one reads no keys, as a search must.
func (o *Order) Delete(r Ref, below Below) {
	run := min(o.recent, len(o.runs)-1)
	index := slices.Index(o.runs[run], r)
	if index < 0 {
		run, index = o.find(below)
	}
	o.recent = run
	o.runs[run] = slices.Delete(o.runs[run], index, index+1)
	if o.count--; len(o.runs[run]) == 0 {
		o.runs = slices.Delete(o.runs, run, run+1)
	} else {
		o.joinIfShort(run)
	}
	o.joinIfShort(run - 1)
}

// joinIfShort may make one run of the given one and the next.
func (o *Order) joinIfShort(run int) {
	if run >= 0 && run+1 < len(o.runs) && len(o.runs[run])+len(o.runs[run+1]) <= maxRun/2 {
		o.runs = slices.Replace(o.runs, run, run+2, append(o.runs[run], o.runs[run+1]...))
	}
}

// At returns the Ref at a place, or None at the end.
func (o *Order) At(below Below) Ref {
	for r := range o.From(below) {
		return r
	}
	return None
}

// Rank returns how many Refs come before a place.
func (o *Order) Rank(below Below) int {
	if o.count == 0 {
		return 0
	}
	run, rank := o.find(below)
	for _, refs := range o.runs[:run] {
		rank += len(refs)
	}
	return rank
}

// From yields the Refs from a place on. The Order must not change meanwhile.
func (o *Order) From(below Below) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		if o.count == 0 {
			return
		}
		for run, index := o.find(below); run < len(o.runs); run, index = run+1, 0 {
			for _, r := range o.runs[run][index:] {
				if !yield(r) {
					return
				}
			}
		}
	}
}
