package slab

// A shard is rehashed on its own, so no insert waits for the whole index.
const (
	shardBits  = 6
	leastSlots = 4
)

// index is a hash table of Refs, with linear probing. Go's map would do, but
// it gives no way to ask for several slots at once; see [Map.Prefetch].
type index [1 << shardBits]shard

type shard struct {
	slots []slot // none, or a power of two of which at most three quarters are used
	used  int
}

type slot struct {
	hash uint32
	ref  Ref
}

func (x *index) shard(hash uint32) *shard { return &x[hash>>(32-shardBits)] }

func (s *shard) mask() uint32 { return uint32(len(s.slots) - 1) }

// home returns the slot at which the search for a hash begins.
func (s *shard) home(hash uint32) slot {
	if len(s.slots) == 0 {
		return slot{}
	}
	return s.slots[hash&s.mask()]
}

// find returns the first Ref under hash that is wanted, or None.
func (s *shard) find(hash uint32, wanted func(Ref) bool) Ref {
	for at := hash; len(s.slots) > 0; at++ {
		if found := s.slots[at&s.mask()]; found.ref == None || found.hash == hash && wanted(found.ref) {
			return found.ref
		}
	}
	return None
}

func (s *shard) insert(entry slot) {
	s.used++
	s.reserve(s.used)
	s.place(entry)
}

// reserve makes room for so many entries in all.
func (s *shard) reserve(count int) {
	size := max(leastSlots, len(s.slots))
	for 4*count > 3*size {
		size *= 2
	}
	if size > len(s.slots) {
		s.resize(size)
	}
}

func (s *shard) place(entry slot) {
	at := entry.hash
	for s.slots[at&s.mask()].ref != None {
		at++
	}
	s.slots[at&s.mask()] = entry
}

func (s *shard) resize(size int) {
	old := s.slots
	s.slots = make([]slot, size)
	for _, entry := range old {
		if entry.ref != None {
			s.place(entry)
		}
	}
}

// delete moves up the entries that were placed past this one, so that no search stops at its gap.
func (s *shard) delete(entry slot) {
	mask := s.mask()
	gap := entry.hash & mask
	for s.slots[gap] != entry {
		gap = (gap + 1) & mask
	}
	for at := (gap + 1) & mask; s.slots[at].ref != None; at = (at + 1) & mask {
		if fromHome := (at - s.slots[at].hash) & mask; fromHome >= (at-gap)&mask {
			s.slots[gap], gap = s.slots[at], at
		}
	}
	s.slots[gap] = slot{}
	if s.used--; len(s.slots) > leastSlots && 8*s.used < len(s.slots) {
		s.resize(len(s.slots) / 2)
	}
}
