// Package watch keeps track of which connections watch which paths, and tells
// them of changes.
package watch

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
)

// Watcher is a connection. It must be comparable.
type Watcher interface {
	Notify(zxid int64, t wire.EventType, path string)
	Identities() []acl.Identity
}

// Kind is a kind of watch. A watcher may hold several kinds on one path.
type Kind uint8

// The kinds. Data and Children fire once; the others stay.
const (
	Data Kind = iota
	Children
	Persistent
	Recursive
	kinds
)

const (
	// budget bounds the memory of one watcher's watches: about 1.5 million on usual paths.
	budget = 256 << 20
	// overhead is about what a watch takes besides its path.
	overhead = 128
)

// Table holds one server's watches. It is safe for concurrent use, and calls
// no Watcher while it holds its lock.
type Table struct {
	rules acl.Rules
	count atomic.Int64

	mu      sync.Mutex
	rings   [kinds]byPath // by path, the oldest watch
	holders map[Watcher]*holder
	dropped []*holder // their watches are dead, but still in the rings
	serial  uint64    // numbers holders and firings
}

// watch is one link in the ring of all watches of its kind on its path, which
// keeps them in the order they were set and lets any leave at once.
type watch struct {
	holder     *holder
	prev, next *watch
}

type holder struct {
	watcher Watcher // nil once dropped
	watches [kinds]byPath
	weight  int // of those, against the budget
	since   uint64
	toldOf  uint64 // the last firing that chose it
}

// forget takes a watch off the books, but not out of its ring.
func (t *Table) forget(h *holder, kind Kind, path string) {
	h.watches[kind].remove(path)
	h.weight -= overhead + len(path)
	if h.watcher != nil {
		t.count.Add(-1)
	}
}

// NewTable returns an empty Table, which withholds events as rules say.
func NewTable(rules acl.Rules) *Table {
	return &Table{rules: rules, holders: make(map[Watcher]*holder)}
}

// Add sets a watch, unless w has it already. It reports false if w has no room for it.
func (t *Table) Add(w Watcher, kind Kind, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tidy(2) // so that the dead cannot pile up faster than they go
	h := t.holders[w]
	if h == nil {
		t.serial++
		h = &holder{watcher: w, since: t.serial}
		t.holders[w] = h
	}
	if h.watches[kind].all[path] != nil {
		return true
	}
	if h.weight+overhead+len(path) > budget {
		return false
	}
	h.weight += overhead + len(path)
	kept := strings.Clone(path) // so that a read's path can stay on its stack
	added := &watch{holder: h}
	h.watches[kind].put(kept, added)
	if oldest := t.rings[kind].all[path]; oldest != nil {
		added.prev, added.next = oldest.prev, oldest
		added.prev.next, oldest.prev = added, added
	} else {
		added.prev, added.next = added, added
		t.rings[kind].put(kept, added)
	}
	t.count.Add(1)
	return true
}

// Has reports whether w holds this watch.
func (t *Table) Has(w Watcher, kind Kind, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	return h != nil && h.watches[kind].all[path] != nil
}

// Remove ends a watch, and reports whether w held it.
func (t *Table) Remove(w Watcher, kind Kind, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	if h == nil || h.watches[kind].all[path] == nil {
		return false
	}
	t.unlink(h.watches[kind].all[path], kind, path)
	return true
}

// Drop ends all of w's watches, and forgets w. Taking a million out of their rings would hold up
// the server for most of a second, so that is left to [Table.Tidy].
func (t *Table) Drop(w Watcher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	if h == nil {
		return
	}
	for kind := range kinds {
		t.count.Add(-int64(len(h.watches[kind].all)))
	}
	delete(t.holders, w)
	if h.watcher = nil; h.weight > 0 {
		t.dropped = append(t.dropped, h)
	}
}

// Tidy frees some of the watches that were dropped: a few milliseconds' worth.
func (t *Table) Tidy() {
	const slice = 8192
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tidy(slice)
}

// IsTidy reports whether [Table.Tidy] has nothing left to do.
func (t *Table) IsTidy() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.dropped) == 0
}

func (t *Table) tidy(count int) {
	for len(t.dropped) > 0 {
		for kind := range kinds {
			for path, dead := range t.dropped[0].watches[kind].all {
				if count--; count < 0 {
					return
				}
				t.unlink(dead, kind, path)
			}
		}
		t.dropped[0], t.dropped = nil, t.dropped[1:]
	}
}

func (t *Table) unlink(w *watch, kind Kind, path string) {
	if w.next == w {
		t.rings[kind].remove(path)
	} else if t.rings[kind].all[path] == w {
		t.rings[kind].all[path] = w.next
	}
	w.prev.next, w.next.prev = w.next, w.prev
	t.forget(w.holder, kind, path)
}
