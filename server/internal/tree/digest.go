package tree

import (
	"encoding/binary"
)

// The digest is the sum, modulo 2^64, of one hash per node and per session,
// so a change subtracts the old hash and adds the new. Snapshots store it and
// members compare it: these functions can never change.

func (n *Node) hash() uint64 { return n.hashUnder(hashString(n.path)) }

func (b *body) hashUnder(pathHash uint64) uint64 {
	shape := int32(b.kind) << 1
	if b.null {
		shape |= 1
	}
	return mix(pathHash, b.acl.sum,
		pair(int32(b.dataSum), int32(len(b.data))),
		uint64(b.czxid), uint64(b.mzxid), uint64(b.pzxid), uint64(b.ctime), uint64(b.mtime), uint64(b.tenure),
		pair(b.version, b.aversion), pair(b.creates, b.children), uint64(shape))
}

func (s Session) hash() uint64 {
	return mix(uint64(s.ID), uint64(uint32(s.TimeoutMs)),
		binary.BigEndian.Uint64(s.Password[:8]), binary.BigEndian.Uint64(s.Password[8:]))
}

func pair(high, low int32) uint64 { return uint64(uint32(high))<<32 | uint64(uint32(low)) }

// mix folds words into a hash. Each step is a bijection, so a difference in
// one word always shows.
func mix(words ...uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	h := uint64(len(words))
	for _, w := range words {
		h = (h ^ w) * goldenRatio
		h ^= h >> 32
	}
	return h * goldenRatio
}

// hashString is 64-bit FNV-1a, without the copy that hash/fnv would need.
func hashString(s string) uint64 {
	h := uint64(0xcbf29ce484222325)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 0x100000001b3
	}
	return h
}
