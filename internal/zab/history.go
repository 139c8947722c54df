// Package zab holds the vocabulary that consensus, storage and transport
// share: zxids, log entries, epochs, memberships and peer messages.
//
// Packages quorum, txnlog and snapshot export some of these types by alias, and
// list their fields again for go doc.
package zab

import "fmt"

// ID names a member of an ensemble: the N of a server.N line.
type ID int64

// Nobody stands where no member is meant. Zero is a valid ID.
const Nobody ID = -1

// Zxid places an entry in the history: an epoch in the high half, and a
// counter that starts at 1 in the low half. Zero is the empty history.
type Zxid uint64

// MakeZxid joins an epoch and a counter.
func MakeZxid(epoch, counter uint32) Zxid { return Zxid(epoch)<<32 | Zxid(counter) }

// Epoch returns the epoch of the leader that proposed z.
func (z Zxid) Epoch() uint32 { return uint32(z >> 32) }

// Counter returns the position of z within its epoch.
func (z Zxid) Counter() uint32 { return uint32(z) }

// Follows reports whether z may come directly after prev in a history.
func (z Zxid) Follows(prev Zxid) bool {
	if z.Epoch() == prev.Epoch() {
		return z == prev+1
	}
	return z.Epoch() > prev.Epoch() && z.Counter() == 1
}

// String formats z as epoch:counter.
func (z Zxid) String() string { return fmt.Sprintf("%d:%d", z.Epoch(), z.Counter()) }

// Kind says what an entry's data is.
type Kind uint8

const (
	// KindData marks bytes that only the application understands.
	KindData Kind = iota
	// KindMembership marks an encoded [Membership].
	KindMembership
)

// Entry is one step of the history. Its Data is never modified.
type Entry struct {
	Zxid Zxid
	Prev Zxid // the entry before this one, so that a gap cannot go unseen
	Kind Kind
	Data []byte
}

// WindowBytes is the Weight of committed history that a leader usually keeps, to serve a DIFF from.
const WindowBytes = 32 << 20

// Weight is about the memory that an entry takes.
func Weight(e Entry) int { return len(e.Data) + 64 }

// WeightOf returns the Weight of all entries together.
func WeightOf(entries []Entry) (total int) {
	for _, e := range entries {
		total += Weight(e)
	}
	return total
}

// Block is one piece of a snapshot. Keys rise strictly through a snapshot.
type Block struct {
	Key  []byte
	Data []byte
}

// Standing says whether a member's disk can be trusted to remember its promises.
type Standing uint8

const (
	// Blank is a disk with nothing on it: new, or wiped.
	Blank Standing = iota
	// Intact members vote, and quorums count them.
	Intact
	// Quarantined members lost part of their history. They count again once
	// they have synced from a leader that a quorum of the others still follows.
	Quarantined
	// Amnesic members are quarantined and lost their epochs too. They must
	// also hear from every other voter, since any may hold a forgotten promise.
	Amnesic
)

func (s Standing) String() string {
	switch s {
	case Blank:
		return "blank"
	case Intact:
		return "intact"
	case Quarantined:
		return "quarantined"
	case Amnesic:
		return "quarantined, epochs lost"
	}
	return fmt.Sprintf("standing %d", uint8(s))
}

// Epochs is what a member stores beside its log. The zero value is a blank disk.
type Epochs struct {
	Accepted   uint32 // the highest epoch promised
	PromisedTo ID     // the leader that Accepted was promised to, or Nobody
	Current    uint32 // the latest epoch whose starting history is stored in full
	Standing   Standing

	// Ensemble is the id of the ensemble that these epochs count in, or zero
	// until that is known. It outranks the id in the log.
	Ensemble uint64
	// Provisional marks a member that began from a blank disk, a backup or a standalone
	// server's folder, and has not yet served in an ensemble. It may stand in the place
	// of one that had acknowledged writes.
	Provisional bool
	// Expected is the id that a provisional member's last leader had logged, or was about to.
	Expected uint64
	// Frayed marks a member whose log lost its end, and that has not synced since.
	// Mostly that was a write in progress, but a bad sector looks the same.
	Frayed bool
}
