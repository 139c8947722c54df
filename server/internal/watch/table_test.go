package watch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/server/internal/watch"
)

type watcher struct{ notify func() }

func (w *watcher) Notify(int64, wire.EventType, string) { w.notify() }
func (*watcher) Identities() []acl.Identity             { return nil }

type held struct {
	by   int
	kind watch.Kind
	path string
}

func (h held) firesOn(ev tree.Event) bool {
	aboutChildren := ev.Type == wire.EventChildrenChanged
	switch h.kind {
	case watch.Data:
		return h.path == ev.Path && !aboutChildren
	case watch.Children:
		return h.path == ev.Path && (aboutChildren || ev.Type == wire.EventDeleted)
	case watch.Recursive:
		return (h.path == "/" || strings.HasPrefix(ev.Path+"/", h.path+"/")) && !aboutChildren
	default:
		return h.path == ev.Path
	}
}

// playAgainstList checks a table against a flat list, and returns who was told, in order.
func playAgainstList(t *testing.T) (told []int) {
	rng, table := rand.New(rand.NewPCG(1, 1)), watch.NewTable(acl.Rules{})
	watchers := make([]*watcher, 12)
	for i := range watchers {
		watchers[i] = &watcher{func() { told = append(told, i) }}
	}
	var list []held
	for range 5000 {
		h := held{rng.IntN(len(watchers)), watch.Kind(rng.IntN(4)), []string{"/", "/a", "/ab", "/a/b"}[rng.IntN(4)]}
		w, has := watchers[h.by], slices.Contains(list, h)
		require.Equal(t, has, table.Has(w, h.kind, h.path))
		switch choice := rng.IntN(10); {
		case choice == 0:
			table.Drop(w)
			list = slices.DeleteFunc(list, func(other held) bool { return other.by == h.by })
		case choice <= 2:
			require.Equal(t, has, table.Remove(w, h.kind, h.path))
			list = slices.DeleteFunc(list, func(other held) bool { return other == h })
		case choice == 3:
			ev, before := tree.Event{Type: wire.EventType(1 + rng.IntN(4)), Path: h.path}, len(told)
			table.Fire(1, ev)
			var want []int
			list = slices.DeleteFunc(list, func(h held) bool {
				if h.firesOn(ev) && !slices.Contains(want, h.by) {
					want = append(want, h.by)
				}
				return h.firesOn(ev) && h.kind <= watch.Children
			})
			require.ElementsMatch(t, want, told[before:])
		default:
			if table.Add(w, h.kind, h.path); !has {
				list = append(list, h)
			}
		}
		require.Len(t, list, table.Count())
	}
	return told
}

func TestTableMatchesAListAndRepeatsItsOrder(t *testing.T) {
	first := playAgainstList(t)
	require.Equal(t, first, playAgainstList(t))
}

func TestAWatcherMayDropItselfWhenTold(t *testing.T) {
	table, w := watch.NewTable(acl.Rules{}), &watcher{}
	w.notify = func() { table.Drop(w) }
	table.Add(w, watch.Persistent, "/a")
	table.Fire(1, tree.Event{Type: wire.EventCreated, Path: "/a"})
	require.Zero(t, table.Count())
}

func TestListLeavesOutChildWatches(t *testing.T) {
	table, first, second := watch.NewTable(acl.Rules{}), &watcher{}, &watcher{}
	table.Add(first, watch.Recursive, "/b")
	table.Add(&watcher{}, watch.Children, "/a")
	table.Add(second, watch.Data, "/a")
	table.Add(first, watch.Data, "/b")
	table.Add(first, watch.Persistent, "/a")
	list := table.List()
	require.Equal(t, []watch.Listing{{first, []string{"/a", "/b"}}, {second, []string{"/a"}}}, list)
	require.Same(t, first, list[0].Watcher)
}

// One round fires a watch and sets it again.
func BenchmarkAmongAMillion(b *testing.B) {
	table, w := watch.NewTable(acl.Rules{}), &watcher{func() {}}
	paths := make([]string, 1_000_000)
	for i := range paths {
		paths[i] = fmt.Sprint("/node-", i)
		table.Add(w, watch.Data, paths[i])
	}
	for i := 0; b.Loop(); i++ {
		path := paths[i%len(paths)]
		table.Fire(1, tree.Event{Type: wire.EventDataChanged, Path: path})
		table.Add(w, watch.Data, path)
	}
}

func TestEveryEndOfAWatchMakesRoomForAnother(t *testing.T) {
	table, w := watch.NewTable(acl.Rules{}), &watcher{func() {}}
	text := "/" + strings.Repeat("x", 100<<20)
	first, second, third := text[:len(text)-1], text[:len(text)-2], text[:len(text)-3]
	require.True(t, table.Add(w, watch.Data, first))
	require.True(t, table.Add(w, watch.Persistent, second))
	require.False(t, table.Add(w, watch.Data, third))
	require.True(t, table.Add(w, watch.Data, first), "it holds that one already")

	table.Fire(1, tree.Event{Type: wire.EventCreated, Path: first})
	require.True(t, table.Add(w, watch.Data, third))
	table.Remove(w, watch.Persistent, second)
	require.True(t, table.Add(w, watch.Data, first))
}
