package vfs

import (
	"maps"
	"math/rand/v2"
	"slices"
)

const sectorSize = 512

// A sector is changed in place only while it is dirty. Once clean it is shared
// between the cache, the platter and any clones. A nil sector is all zeros.
type sector [sectorSize]byte

func (s *sector) clone() *sector {
	if s == nil {
		return &sector{}
	}
	c := *s
	return &c
}

// contents is one version of a file. Bytes past its size are zero.
type contents struct {
	sectors []*sector
	size    int64
}

func (c *contents) read(p []byte, offset int64) int {
	p = p[:max(0, min(int64(len(p)), c.size-offset))]
	for done := 0; done < len(p); {
		at := offset + int64(done)
		part := p[done:min(len(p), done+int(sectorSize-at%sectorSize))]
		if s := c.sectors[at/sectorSize]; s != nil {
			copy(part, s[at%sectorSize:])
		} else {
			clear(part)
		}
		done += len(part)
	}
	return len(p)
}

func (c *contents) resize(size int64) {
	count := int((size + sectorSize - 1) / sectorSize)
	if count > len(c.sectors) {
		c.sectors = append(c.sectors, make([]*sector, count-len(c.sectors))...)
	}
	c.sectors = c.sectors[:count]
	if size < c.size && size%sectorSize != 0 {
		c.sectors[count-1] = c.sectors[count-1].clone()
		clear(c.sectors[count-1][size%sectorSize:])
	}
	c.size = size
}

func (c *contents) flip(offset int64) {
	if offset < c.size {
		s := c.sectors[offset/sectorSize].clone()
		s[offset%sectorSize] ^= 0xff
		c.sectors[offset/sectorSize] = s
	}
}

// inode is a file: what reads see, and what the disk holds.
type inode struct {
	cached, durable contents
	dirty           map[int]bool // sectors written since the last sync
	shrunk          bool         // an unsynced truncation cut the file at shrunkTo
	shrunkTo        int64
	shared          bool // a clone uses durable.sectors
}

func (n *inode) write(p []byte, offset int64) {
	if len(p) == 0 {
		return
	}
	n.cached.resize(max(n.cached.size, offset+int64(len(p))))
	if n.dirty == nil {
		n.dirty = map[int]bool{}
	}
	for len(p) > 0 {
		i := int(offset / sectorSize)
		if !n.dirty[i] || n.cached.sectors[i] == nil {
			n.cached.sectors[i] = n.cached.sectors[i].clone()
			n.dirty[i] = true
		}
		done := copy(n.cached.sectors[i][offset%sectorSize:], p)
		p, offset = p[done:], offset+int64(done)
	}
}

func (n *inode) truncate(size int64) {
	if size < n.cached.size && (!n.shrunk || size < n.shrunkTo) {
		n.shrunk, n.shrunkTo = true, size
	}
	n.cached.resize(size)
	maps.DeleteFunc(n.dirty, func(i int, _ bool) bool { return i >= len(n.cached.sectors) })
}

func (n *inode) unshare() {
	if n.shared {
		n.durable.sectors, n.shared = slices.Clone(n.durable.sectors), false
	}
}

func (n *inode) markClean() { n.dirty = nil }

func (n *inode) sync() {
	n.unshare()
	if n.shrunk {
		n.durable.resize(min(n.shrunkTo, n.durable.size))
	}
	n.durable.resize(n.cached.size)
	for i := range n.dirty {
		n.durable.sectors[i] = n.cached.sectors[i]
	}
	n.dirty, n.shrunk = nil, false
}

func (n *inode) flip(offset int64) {
	n.unshare()
	n.durable.flip(offset)
	n.cached.flip(offset)
}

func (n *inode) powerCut(rng *rand.Rand) {
	if rng != nil && (len(n.dirty) > 0 || n.cached.size != n.durable.size || n.shrunk) {
		n.unshare()
		n.writeBackSome(rng)
	}
	n.cached = contents{sectors: slices.Clone(n.durable.sectors), size: n.durable.size}
	n.dirty, n.shrunk = nil, false
}

func (n *inode) writeBackSome(rng *rand.Rand) {
	if n.shrunk && rng.IntN(2) == 0 {
		n.durable.resize(min(n.shrunkTo, n.durable.size))
	}
	size := n.durable.size
	if growth := n.cached.size - size; growth > 0 {
		size += [...]int64{0, rng.Int64N(growth), growth, growth}[rng.IntN(4)]
	}
	n.durable.resize(max(size, n.cached.size))
	// Drawn once per file, so that long writes too are sometimes kept whole.
	keep := [...]float64{0, 0.5, 0.9, 1}[rng.IntN(4)]
	for _, i := range slices.Sorted(maps.Keys(n.dirty)) {
		switch {
		case rng.Float64() < keep:
			n.durable.sectors[i] = n.cached.sectors[i]
		case rng.IntN(2) == 0:
			torn := n.durable.sectors[i].clone()
			copy(torn[:rng.IntN(1<<rng.IntN(10))], n.cached.sectors[i][:])
			n.durable.sectors[i] = torn
		}
	}
	n.durable.resize(size)
}

// nameChange is a create, a remove or a rename. It reaches the disk whole or not at all.
type nameChange struct {
	drop, add string
	node      *inode
}

func (c nameChange) apply(names map[string]*inode) {
	delete(names, c.drop)
	if c.node != nil {
		names[c.add] = c.node
	}
}

type directory struct {
	names, durable map[string]*inode
	unsynced       []nameChange
}

func (d *directory) change(c nameChange) {
	c.apply(d.names)
	d.unsynced = append(d.unsynced, c)
}

func (d *directory) sync() {
	for _, c := range d.unsynced {
		c.apply(d.durable)
	}
	d.unsynced = nil
}

func (d *directory) powerCut(rng *rand.Rand) {
	d.unsynced = slices.DeleteFunc(d.unsynced, func(nameChange) bool { return rng == nil || rng.IntN(2) == 0 })
	d.sync()
	seen := map[*inode]bool{}
	for _, name := range slices.Sorted(maps.Keys(d.durable)) {
		n := d.durable[name]
		if seen[n] {
			delete(d.durable, name) // a file has one name, whichever of its renames were lost
			continue
		}
		seen[n] = true
		n.powerCut(rng)
	}
	d.names = maps.Clone(d.durable)
}
