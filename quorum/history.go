package quorum

import (
	"fmt"
	"slices"
	"sort"

	"github.com/zkd/zkd/internal/zab"
)

// history is the end of the log, in memory: all that is not committed, and a
// window of what is. Effects share its slices, so no element is ever rewritten.
type history struct {
	base    Zxid // the entry before the first
	entries []Entry
	bytes   int // the weight of entries
	trimmed int // that of the entries before them in the same array, which keeps their data alive
}

func (h *history) end() Zxid { return h.zxidBefore(len(h.entries)) }

func (h *history) zxidBefore(index int) Zxid {
	if index == 0 {
		return h.base
	}
	return h.entries[index-1].Zxid
}

// countTo returns how many entries are not above z.
func (h *history) countTo(z Zxid) int {
	return sort.Search(len(h.entries), func(i int) bool { return h.entries[i].Zxid > z })
}

// floor returns the greatest zxid that is not above z, which must not be below base.
func (h *history) floor(z Zxid) Zxid { return h.zxidBefore(h.countTo(z)) }

// between returns the entries in (after, to].
func (h *history) between(after, to Zxid) []Entry {
	return slices.Clip(h.entries[h.countTo(after):h.countTo(to)])
}

func (h *history) append(entries ...Entry) {
	if len(h.entries)+len(entries) > cap(h.entries) {
		h.move(len(entries))
	}
	h.entries = append(h.entries, entries...)
	h.bytes += zab.WeightOf(entries)
}

// move copies the entries to a new array with room for extra more, and so lets go of all that
// was trimmed or truncated. With append's small steps, a sliding window would be copied too often.
func (h *history) move(extra int) {
	count := len(h.entries)
	h.entries, h.trimmed = append(make([]Entry, 0, count+count/2+extra), h.entries...), 0
}

func (h *history) truncate(keep Zxid) {
	count := h.countTo(keep)
	h.bytes -= zab.WeightOf(h.entries[count:])
	h.entries = h.entries[:count]
	h.move(0)
}

// trim forgets committed entries until the rest fit in limit. An effect may still be reading
// them, so they cannot be cleared: only a move frees them, and it comes by their weight, not
// their number. The history thus holds at most half as much again as it counts.
func (h *history) trim(committed Zxid, limit int) {
	for h.bytes > limit && h.entries[0].Zxid <= committed {
		weight := zab.Weight(h.entries[0])
		h.base, h.entries = h.entries[0].Zxid, h.entries[1:]
		h.bytes, h.trimmed = h.bytes-weight, h.trimmed+weight
	}
	if h.trimmed > h.bytes/2 {
		h.move(0)
	}
}

// checkChain requires each entry to name the one before it, starting from prev. Acks are
// cumulative, so a gap that went unseen would be acknowledged as if it were stored. (F5)
func checkChain(prev Zxid, entries []Entry) error {
	for _, e := range entries {
		if e.Prev != prev || !e.Zxid.Follows(prev) {
			return fmt.Errorf("entry %v, which follows %v, came after %v", e.Zxid, e.Prev, prev)
		}
		prev = e.Zxid
	}
	return nil
}

// extend adds entries to the history in memory, all or none.
func (n *Node) extend(entries []Entry) error {
	if err := checkChain(n.log.end(), entries); err != nil {
		return err
	}
	var logged []Membership
	for _, e := range entries {
		if e.Kind != zab.KindMembership {
			continue
		}
		membership, err := zab.DecodeMembership(e.Data)
		if err != nil {
			return fmt.Errorf("entry %v: %w", e.Zxid, err)
		}
		membership.Version, membership.Payload = e.Zxid, nil
		logged = append(logged, membership)
	}
	n.log.append(entries...)
	if len(logged) > 0 {
		n.memberships = append(n.memberships, logged...)
		n.membershipChanged()
	}
	return nil
}

// inMessages cuts a list into runs that each make a message of modest size.
func inMessages[T any](items []T, size func(T) int, send func([]T)) {
	const messageBytes = 256 << 10
	for len(items) > 0 {
		count, bytes := 0, 0
		for ; count < len(items) && bytes < messageBytes; count++ {
			bytes += size(items[count])
		}
		send(items[:count:count])
		items = items[count:]
	}
}

func (n *Node) sendNotes(to ID, attempt uint64, notes [][]byte) {
	inMessages(notes, func(note []byte) int { return len(note) }, func(run [][]byte) {
		n.send(to, attempt, zab.Notes{Notes: run})
	})
}
