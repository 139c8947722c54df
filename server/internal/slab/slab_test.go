package slab

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type item struct {
	value int
	data  []byte
}

func requireHolds(t *testing.T, m *Map[int], model map[string]item) {
	keys := slices.Sorted(maps.Keys(model))
	require.Equal(t, len(keys), m.Len())
	refs := slices.Collect(m.From(""))
	require.Len(t, refs, len(keys))
	for i, key := range keys {
		r, want := refs[i], model[key]
		if m.Find(key) != r || string(m.Key(r)) != key || *m.Value(r) != want.value || !bytes.Equal(m.Data(r), want.data) {
			require.FailNow(t, "the map differs from the model", "at %q", key)
		}
		if m.Rank(key) != i || m.Rank(key+"\x00") != i+1 || m.order.At(m.Below(key)) != r || m.Find(key+"\x00") != None {
			require.FailNow(t, "a key is out of place", "%q", key)
		}
	}
	for i, run := range m.order.runs {
		require.NotEmpty(t, run)
		require.LessOrEqual(t, len(run), maxRun)
		require.True(t, i == 0 || len(m.order.runs[i-1])+len(run) > maxRun/2, "short runs are left unjoined")
	}
}

func requirePacked(t *testing.T, m *Map[int]) {
	want := make([]uint32, len(m.texts.shelves))
	for r := range m.From("") {
		for _, held := range []text{m.record(r).key, m.record(r).data} {
			if held.short() {
				want[held.shelf()]++
			}
		}
	}
	for i, s := range m.texts.shelves {
		require.Equal(t, want[i], s.count)
		require.Less(t, len(s.pages)*int(s.perPage), int(s.count+2*s.perPage))
	}
}

func TestMapMatchesModel(t *testing.T) {
	const span = 3 * maxRun
	rng := rand.New(rand.NewPCG(1, 1))
	orders := map[string]func(int) int{
		"rising": func(i int) int { return i }, "falling": func(i int) int { return span - i },
		"random": func(int) int { return rng.IntN(span) },
	}
	someData := func() []byte {
		size := []int{0, 1, widthStep - ownerBytes, widthStep - ownerBytes + 1, maxShort, maxShort + 1, rng.IntN(2 * maxShort)}[rng.IntN(7)]
		return bytes.Repeat([]byte{byte(rng.Uint32())}, size)
	}
	for _, name := range slices.Sorted(maps.Keys(orders)) {
		m, model := NewMap[int](), map[string]item{}
		for _, deletesInTen := range []int{0, 5, 0, 9, 9, 10, 1} {
			for i := range span {
				n := orders[name](i)
				key, next := fmt.Sprintf("%05d%*s", n, n%7*100, ""), item{i, someData()}
				switch old, taken := model[key]; {
				case rng.IntN(10) < deletesInTen:
					if taken {
						m.Delete(key)
						delete(model, key)
					}
				case taken:
					require.Equal(t, None, m.Insert(key, i, nil))
					m.SetData(m.Find(key), next.data)
					model[key] = item{old.value, next.data}
				default:
					m.Insert(key, next.value, next.data)
					model[key] = next
				}
				if rng.IntN(20) == 0 {
					m.Pack()
				}
			}
			requireHolds(t, m, model)
			m.Pack()
			requireHolds(t, m, model)
			requirePacked(t, m)
		}
	}
}

func TestKeysWithOneHashStayApart(t *testing.T) {
	// Among a million znodes about a hundred pairs collide.
	m, seen := NewMap[int](), map[uint32]string{}
	var pair []string
	for i := 0; pair == nil; i++ {
		key := fmt.Sprint(i)
		if other, collides := seen[m.hash(key)]; collides {
			pair = []string{other, key}
		}
		seen[m.hash(key)] = key
	}
	for first := range pair {
		model := map[string]item{}
		for i, key := range pair {
			m.Insert(key, i, nil)
			model[key] = item{value: i}
		}
		for _, key := range []string{pair[first], pair[1-first]} {
			requireHolds(t, m, model)
			m.Delete(key)
			delete(model, key)
			require.Equal(t, None, m.Find(key))
		}
	}
}

func TestKeptDataOutlastsItsRecord(t *testing.T) {
	for _, size := range []int{0, 1, maxShort, maxShort + 1} {
		m, want := NewMap[int](), bytes.Repeat([]byte("a"), size)
		r := m.Insert("key", 0, want)
		kept := Keep(m.Data(r))
		m.SetData(r, m.Data(r))
		require.Equal(t, want, m.Data(r))
		m.SetData(r, bytes.Repeat([]byte("b"), size))
		m.Delete("key")
		require.Equal(t, want, kept)
	}
}

func TestPoolReusesCellsAndGivesBackPages(t *testing.T) {
	const pages = 5
	var p Pool[int]
	for range 2 {
		var cells []uint32
		for i := range pages * cellsPerPage {
			cells = append(cells, p.Add(i))
		}
		require.Len(t, p.pages, pages)
		for i, cell := range cells {
			require.Equal(t, i, *p.At(cell))
			p.Free(cell)
		}
		held := slices.DeleteFunc(slices.Clone(p.pages), func(page []int) bool { return page == nil })
		require.Len(t, held, 1)
		require.Zero(t, testing.AllocsPerRun(10, func() { p.Free(p.Add(1)) }))
	}
}

func TestDeletingEverythingFreesEveryCell(t *testing.T) {
	m := NewMap[int]()
	for size := range 2 * maxShort {
		key := string(make([]byte, size))
		m.SetData(m.Insert(key, 0, make([]byte, size)), make([]byte, size+widthStep))
		m.Delete(key)
	}
	used := m.records.ledgers[0].used + m.texts.long.ledgers[0].used
	m.Pack()
	requirePacked(t, m)
	for _, shard := range m.index {
		used += shard.used
	}
	require.Zero(t, used)
}

func TestShrinkingAMapGivesBackItsShelves(t *testing.T) {
	const records = 5000
	m, model := NewMap[int](), map[string]item{}
	for i := range records {
		m.Insert(fmt.Sprint(i), i, make([]byte, 400))
	}
	for i := range records {
		if key := fmt.Sprint(i); i%100 == 0 {
			model[key] = item{i, make([]byte, 400)}
		} else {
			m.Delete(key)
		}
	}
	m.Pack()
	requireHolds(t, m, model)
	requirePacked(t, m)
}

func TestPackTellsALongKeyFromDataWithTheSameNumber(t *testing.T) {
	m, model := NewMap[int](), map[string]item{}
	key := func(i int) string { return fmt.Sprintf("%*d", maxShort+1, i) }
	for i := range 2 {
		model[key(i)] = item{i, bytes.Repeat([]byte{byte(i)}, maxShort)}
		m.Insert(key(i), i, model[key(i)].data)
	}
	m.Delete(key(0))
	delete(model, key(0))
	m.Pack()
	requireHolds(t, m, model)
}

func TestPrefetchTakesAnyKeysAndChangesNothing(t *testing.T) {
	m, model := NewMap[int](), map[string]item{}
	keys := []string{"", "absent"}
	for i := range cachedRecords {
		key, data := fmt.Sprint(i), make([]byte, i%(2*maxShort))
		m.Insert(key, i, data)
		model[key], keys = item{i, data}, append(keys, key, key+"?")
	}
	m.Prefetch(nil)
	m.Prefetch(keys)
	requireHolds(t, m, model)
}
