package watch

import (
	"cmp"
	"maps"
	"slices"
)

// Count returns the number of watches, of all kinds.
func (t *Table) Count() int { return int(t.count.Load()) }

// Listing is what one watcher watches.
type Listing struct {
	Watcher Watcher
	Paths   []string // sorted
}

// List returns what the words wchs, wchc and wchp report, which leaves out
// child watches. Watchers come in the order of their first watch.
func (t *Table) List() []Listing {
	t.mu.Lock()
	holders := slices.SortedFunc(maps.Values(t.holders), func(a, b *holder) int { return cmp.Compare(a.since, b.since) })
	var list []Listing
	for _, h := range holders {
		var paths []string
		for _, kind := range []Kind{Data, Persistent, Recursive} {
			paths = slices.AppendSeq(paths, maps.Keys(h.watches[kind].all))
		}
		if len(paths) > 0 {
			list = append(list, Listing{h.watcher, paths})
		}
	}
	t.mu.Unlock()
	for i := range list {
		slices.Sort(list[i].Paths)
		list[i].Paths = slices.Compact(list[i].Paths)
	}
	return list
}
