package slab

import (
	"runtime"
	"slices"
)

const (
	// cachedRecords is about how many stay in the processor's cache unaided.
	cachedRecords = 4096
	prefetchWidth = 32
)

// Prefetch changes nothing, but makes the next use of each key several times
// faster. In a large Map a Find waits for memory three times in a row. Taking
// each of those steps for many keys at once lets the waits overlap.
func (m *Map[V]) Prefetch(keys []string) {
	if m.Len() < cachedRecords {
		return
	}
	for some := range slices.Chunk(keys, prefetchWidth) {
		m.prefetch(some)
	}
}

func (m *Map[V]) prefetch(keys []string) {
	var (
		hashes  [prefetchWidth]uint32
		refs    [prefetchWidth]Ref
		texts   [2 * prefetchWidth]text
		touched uint32 // keeps the compiler from dropping the reads
	)
	for i, key := range keys {
		hashes[i] = m.hash(key)
	}
	for _, hash := range hashes[:len(keys)] {
		touched += m.index.shard(hash).home(hash).hash
	}
	found := refs[:0]
	for _, hash := range hashes[:len(keys)] {
		if r := m.index.shard(hash).find(hash, func(Ref) bool { return true }); r != None {
			found = append(found, r)
		}
	}
	for i, r := range found {
		record := m.record(r)
		texts[2*i], texts[2*i+1] = record.key, record.data
	}
	for _, t := range texts[:2*len(found)] {
		if content := m.texts.bytes(t); len(content) > 0 {
			touched += uint32(content[0] + content[len(content)-1])
		}
	}
	runtime.KeepAlive(touched)
}
