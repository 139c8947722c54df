package watch

import (
	"strings"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
)

// Fire tells each watcher that ev concerns, once, if it may read the node.
// One-shot watches are used up either way.
func (t *Table) Fire(zxid int64, ev tree.Event) {
	if t.count.Load() == 0 {
		return
	}
	var few [8]Watcher
	for _, w := range t.choose(few[:0], ev) {
		if t.rules.Allows(ev.ACL, wire.PermRead, w.Identities()) {
			w.Notify(zxid, ev.Type, ev.Path)
		}
	}
}

func (t *Table) choose(chosen []Watcher, ev tree.Event) []Watcher {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.serial++
	chosen = t.collect(chosen, Persistent, ev.Path)
	if ev.Type == wire.EventChildrenChanged || ev.Type == wire.EventDeleted {
		chosen = t.collect(chosen, Children, ev.Path)
	}
	if ev.Type == wire.EventChildrenChanged {
		return chosen
	}
	chosen = t.collect(chosen, Data, ev.Path)
	if len(t.rings[Recursive].all) == 0 {
		return chosen
	}
	for path := ev.Path; len(path) > 1; path = path[:max(0, strings.LastIndexByte(path, '/'))] {
		chosen = t.collect(chosen, Recursive, path)
	}
	return t.collect(chosen, Recursive, "/")
}

// collect adds the watchers in one ring that this firing has not yet chosen.
func (t *Table) collect(chosen []Watcher, kind Kind, path string) []Watcher {
	oldest := t.rings[kind].all[path]
	if oldest == nil {
		return chosen
	}
	oneShot := kind == Data || kind == Children
	for w, more := oldest, true; more; w, more = w.next, w.next != oldest {
		h := w.holder
		if h.watcher != nil && h.toldOf != t.serial {
			h.toldOf = t.serial
			chosen = append(chosen, h.watcher)
		}
		if oneShot {
			t.forget(h, kind, path)
		}
	}
	if oneShot {
		t.rings[kind].remove(path)
	}
	return chosen
}
