// Package slab keeps millions of small records where the garbage collector
// need not look: in pages that hold no pointer, and that refer to each other
// by number. Marking a million znodes as ordinary objects holds up writes, and
// allocating them holds up a restart.
//
// Nothing here locks. Methods that only read may run side by side.
package slab

import (
	"hash/maphash"
	"iter"
)

// Ref names a record of a [Map] until it is deleted, and may then be reused.
type Ref uint32

// None names no record.
const None Ref = 0

// Map is a sorted map from a string to a value, which should hold no pointer,
// and some bytes of data.
type Map[V any] struct {
	records Pool[record[V]]
	texts   textStore
	index   index
	seed    maphash.Seed
	order   Order
}

type record[V any] struct {
	key   text
	value V
	data  text // at the far end, so that Prefetch touches both of a record's cache lines
}

// NewMap returns an empty Map.
func NewMap[V any]() *Map[V] { return &Map[V]{seed: maphash.MakeSeed()} }

func (m *Map[V]) record(r Ref) *record[V] { return m.records.At(uint32(r - 1)) }

func (m *Map[V]) hash(key string) uint32 { return uint32(maphash.String(m.seed, key)) }

// Len returns the number of records.
func (m *Map[V]) Len() int { return m.order.Len() }

// Key returns a record's key. The bytes are the Map's own; see [Map.Pack].
func (m *Map[V]) Key(r Ref) []byte { return m.texts.bytes(m.record(r).key) }

// Value returns a record's value, which the caller may change until the next Insert.
func (m *Map[V]) Value(r Ref) *V { return &m.record(r).value }

// Data returns a record's data, never nil. The bytes are the Map's own, and
// SetData may overwrite them; see [Keep].
func (m *Map[V]) Data(r Ref) []byte { return m.texts.bytes(m.record(r).data) }

// SetData stores a copy of data.
func (m *Map[V]) SetData(r Ref, data []byte) {
	record := m.record(r)
	record.data = m.texts.replace(record.data, r, data)
}

// Find returns the record with a key, or None.
func (m *Map[V]) Find(key string) Ref { return m.search(m.hash(key), key) }

func (m *Map[V]) search(hash uint32, key string) Ref {
	return m.index.shard(hash).find(hash, func(r Ref) bool { return string(m.Key(r)) == key })
}

// Reserve sizes the index for so many records in all, which saves growing it in steps.
func (m *Map[V]) Reserve(count int) {
	for i := range m.index {
		m.index[i].reserve(count / len(m.index))
	}
}

// Insert adds a record with copies of key and data. If the key is taken, it
// changes nothing and returns None.
func (m *Map[V]) Insert(key string, value V, data []byte) Ref {
	hash := m.hash(key)
	if m.search(hash, key) != None {
		return None
	}
	r := Ref(m.records.take() + 1)
	*m.record(r) = record[V]{addText(&m.texts, r, key), value, addText(&m.texts, r, data)}
	m.index.shard(hash).insert(slot{hash, r})
	m.order.Insert(r, m.Below(key))
	return r
}

// Delete removes the record with a key, which must be there.
func (m *Map[V]) Delete(key string) {
	hash := m.hash(key)
	r := m.search(hash, key)
	m.index.shard(hash).delete(slot{hash, r})
	m.order.Delete(r, m.Below(key))
	m.texts.free(m.record(r).key)
	m.texts.free(m.record(r).data)
	m.records.Free(uint32(r - 1))
}

// Below returns the place of key in any [Order] that is sorted by this Map's keys.
func (m *Map[V]) Below(key string) Below {
	return func(r Ref) bool { return string(m.Key(r)) < key }
}

// From yields the records whose keys are not below key, in order. Meanwhile
// their values and data may change, but none may come or go.
func (m *Map[V]) From(key string) iter.Seq[Ref] { return m.order.From(m.Below(key)) }

// Rank returns how many keys are below key.
func (m *Map[V]) Rank(key string) int { return m.order.Rank(m.Below(key)) }
