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
	rings   [kinds]map[string]*watch // by path, the oldest watch
	holders map[Watcher]*holder
	serial  uint64 // numbers holders and firings
}

// watch is one link in the ring of all watches of its kind on its path, which
// keeps them in the order they were set and lets any leave at once.
type watch struct {
	holder     *holder
	prev, next *watch
}

type holder struct {
	watcher Watcher
	watches [kinds]map[string]*watch
	weight  int // of those, against the budget
	since   uint64
	toldOf  uint64 // the last firing that chose it
}

// forget takes a watch off the books, but not out of its ring.
func (t *Table) forget(h *holder, kind Kind, path string) {
	delete(h.watches[kind], path)
	h.weight -= overhead + len(path)
	t.count.Add(-1)
}

// NewTable returns an empty Table, which withholds events as rules say.
func NewTable(rules acl.Rules) *Table {
	return &Table{rules: rules, holders: make(map[Watcher]*holder)}
}

// Add sets a watch, unless w has it already. It reports false if w has no room for it.
func (t *Table) Add(w Watcher, kind Kind, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	if h == nil {
		t.serial++
		h = &holder{watcher: w, since: t.serial}
		t.holders[w] = h
	}
	if h.watches[kind][path] != nil {
		return true
	}
	if h.weight+overhead+len(path) > budget {
		return false
	}
	h.weight += overhead + len(path)
	kept := strings.Clone(path) // so that a read's path can stay on its stack
	added := &watch{holder: h}
	put(&h.watches[kind], kept, added)
	if oldest := t.rings[kind][path]; oldest != nil {
		added.prev, added.next = oldest.prev, oldest
		added.prev.next, oldest.prev = added, added
	} else {
		added.prev, added.next = added, added
		put(&t.rings[kind], kept, added)
	}
	t.count.Add(1)
	return true
}

func put(m *map[string]*watch, path string, w *watch) {
	if *m == nil {
		*m = make(map[string]*watch)
	}
	(*m)[path] = w
}

// Has reports whether w holds this watch.
func (t *Table) Has(w Watcher, kind Kind, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	return h != nil && h.watches[kind][path] != nil
}

// Remove ends a watch, and reports whether w held it.
func (t *Table) Remove(w Watcher, kind Kind, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	if h == nil || h.watches[kind][path] == nil {
		return false
	}
	t.unlink(h.watches[kind][path], kind, path)
	return true
}

// Drop ends all of w's watches, and forgets w.
func (t *Table) Drop(w Watcher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holders[w]
	if h == nil {
		return
	}
	for kind := range kinds {
		for path, held := range h.watches[kind] {
			t.unlink(held, kind, path)
		}
	}
	delete(t.holders, w)
}

func (t *Table) unlink(w *watch, kind Kind, path string) {
	if w.next == w {
		delete(t.rings[kind], path)
	} else if t.rings[kind][path] == w {
		t.rings[kind][path] = w.next
	}
	w.prev.next, w.next.prev = w.next, w.prev
	t.forget(w.holder, kind, path)
}
