package control

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// table numbers the things that requests create, so that later ones can name them.
type table[T any] struct {
	mu    sync.Mutex
	last  int
	items map[int]T
}

type numbered[T any] struct {
	id   int
	item T
}

func (t *table[T]) add(item T) numbered[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.items == nil {
		t.items = map[int]T{}
	}
	t.last++
	t.items[t.last] = item
	return numbered[T]{t.last, item}
}

// find returns the item that the request's path names.
func (t *table[T]) find(r *http.Request, kind string) (numbered[T], error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id, _ := strconv.Atoi(r.PathValue("id")) // nothing has the number 0
	item, ok := t.items[id]
	if !ok {
		return numbered[T]{}, refuse(http.StatusNotFound, "there is no %s %q", kind, r.PathValue("id"))
	}
	return numbered[T]{id, item}, nil
}

// handleItem is handle for a function of the item that the request's path names.
func handleItem[T, Out any](t *table[T], kind string, f func(*http.Request, numbered[T]) (Out, error)) http.Handler {
	return handle(func(r *http.Request, _ nothing) (none Out, err error) {
		item, err := t.find(r, kind)
		if err != nil {
			return none, err
		}
		return f(r, item)
	})
}

func (t *table[T]) remove(id int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.items, id)
}

func (t *table[T]) list() []numbered[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	return convert(slices.Sorted(maps.Keys(t.items)), func(id int) numbered[T] { return numbered[T]{id, t.items[id]} })
}
