package datadir

import (
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/store"
)

// The values of [Member.Sync].
const (
	SyncLeads    = "leads"
	SyncDiff     = "DIFF"
	SyncTrunc    = "TRUNC"
	SyncSnap     = "SNAP"
	SyncConflict = "conflict" // the histories cannot be reconciled
	SyncNone     = "none"     // nobody could lead
)

// Member says where one member stands, and how it would join the leader if all
// of them started now.
type Member struct {
	Dir           string `json:"dir"`
	Standing      string `json:"standing"`
	AcceptedEpoch uint32 `json:"acceptedEpoch"`
	CurrentEpoch  uint32 `json:"currentEpoch"`
	Snapshot      Zxid   `json:"snapshot"`
	Committed     Zxid   `json:"committed"` // at least
	Last          Zxid   `json:"last"`

	Sync string `json:"sync"`
	// Shared is the last zxid that it shares with the leader, if their logs show it.
	Shared  *Zxid  `json:"shared"`
	Drops   int    `json:"drops"`   // entries of its own after Shared
	Fetches int    `json:"fetches"` // entries that it is sent, after any snapshot
	Reason  string `json:"reason,omitempty"`
}

type mark struct {
	zxid   zab.Zxid
	sum    uint32
	weight int
}

// history is a member's whole log, without the data.
type history struct {
	Member
	id       int64
	intact   bool
	ensemble uint64
	start    zab.Zxid
	marks    []mark
}

// Diff compares members' folders, and says how each would sync if all started now.
func Diff(folders ...Folder) (members []Member, err error) {
	dirs := make([]store.Options, len(folders))
	for i, f := range folders {
		if dirs[i], err = f.readable(); err != nil {
			return nil, err
		}
	}
	return diff(dirs)
}

func diff(dirs []store.Options) ([]Member, error) {
	histories := make([]*history, len(dirs))
	var leader *history
	for i, o := range dirs {
		h, err := readHistory(o)
		if err != nil {
			return nil, err
		}
		histories[i] = h
		if h.intact && (leader == nil || h.candidate().Outranks(leader.candidate())) {
			leader = h
		}
	}
	members := make([]Member, len(dirs))
	for i, h := range histories {
		switch leader {
		case nil:
			h.Sync, h.Reason = SyncNone, "no member is intact"
		case h:
			h.Sync = SyncLeads
		default:
			h.join(leader)
		}
		members[i] = h.Member
	}
	return members, nil
}

func (h *history) candidate() zab.Candidate {
	return zab.Candidate{ID: zab.ID(h.id), Progress: zab.Progress{Current: h.CurrentEpoch, Last: zab.Zxid(h.Last)}}
}

func readHistory(o store.Options) (*history, error) {
	if _, err := vfs.OrOS(o.FS).List(o.DataDir); err != nil {
		return nil, err
	}
	r, err := backup.Steady(o)
	if err != nil {
		return nil, err
	}
	h := &history{intact: r.Epochs.Standing == zab.Intact, start: r.Snapshot, Member: Member{
		Dir: o.DataDir, Standing: r.Epochs.Standing.String(), AcceptedEpoch: r.Epochs.Accepted, CurrentEpoch: r.Epochs.Current,
		Snapshot: Zxid(r.Snapshot), Committed: Zxid(r.Marker), Last: Zxid(r.Last()),
	}}
	myid, _ := vfs.ReadFile(vfs.OrOS(o.FS), filepath.Join(o.DataDir, "myid")) // it only breaks ties
	h.id, _ = strconv.ParseInt(strings.TrimSpace(string(myid)), 10, 64)

	// The log behind the snapshot is a bonus, and counts only if it is whole.
	start, survey, err := scanLog(o, 0, func(e zab.Entry) error {
		if e.Zxid <= r.Snapshot {
			h.add(e)
		}
		return nil
	})
	if err == nil && survey.Last >= r.Snapshot && start <= r.Snapshot {
		h.start = start
	} else {
		h.marks = nil
	}
	membership := r.Membership
	for _, e := range r.Entries {
		if h.add(e); e.Kind == zab.KindMembership && e.Zxid <= r.Marker {
			membership = e.Data
		}
	}
	m, err := zab.DecodeMembership(membership)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.DataDir, err)
	}
	h.ensemble = m.Ensemble
	return h, nil
}

func (h *history) add(e zab.Entry) {
	h.marks = append(h.marks, mark{e.Zxid, format.Checksum(uint32(e.Kind), e.Data), zab.Weight(e)})
}

// after returns the entries above z.
func (h *history) after(z zab.Zxid) []mark {
	return h.marks[sort.Search(len(h.marks), func(i int) bool { return h.marks[i].zxid > z }):]
}

// floor returns the greatest zxid that is not above z, which is not below start.
func (h *history) floor(z zab.Zxid) zab.Zxid {
	if n := len(h.marks) - len(h.after(z)); n > 0 {
		return h.marks[n-1].zxid
	}
	return h.start
}

// window returns the zxid after which a leader that has just started has its entries in memory.
func (h *history) window() zab.Zxid {
	base, bytes := zab.Zxid(h.Snapshot), 0
	for _, m := range slices.Backward(h.after(base)) {
		if bytes += m.weight; bytes > zab.WindowBytes && Zxid(m.zxid) <= h.Committed {
			return m.zxid
		}
	}
	return base
}

func (h *history) join(leader *history) {
	last := zab.Zxid(h.Last)
	if h.Reason = h.conflict(leader); h.Reason != "" {
		h.Sync = SyncConflict
		return
	}
	if last >= leader.start {
		shared := Zxid(leader.floor(last))
		h.Shared, h.Drops = &shared, len(h.after(zab.Zxid(shared)))
	}
	switch base := leader.window(); {
	case last < base:
		h.Sync, h.Fetches = SyncSnap, len(leader.after(zab.Zxid(leader.Committed)))
		h.Reason = fmt.Sprintf("the leader has entries in memory only after %v", base)
	case h.Drops > 0:
		h.Sync, h.Fetches = SyncTrunc, len(leader.after(last))
	default:
		h.Sync, h.Fetches = SyncDiff, len(leader.after(last))
	}
}

// conflict says why no sync could make h a copy of the leader, if none could.
func (h *history) conflict(leader *history) string {
	if h.ensemble != 0 && leader.ensemble != 0 && h.ensemble != leader.ensemble {
		return fmt.Sprintf("it belongs to ensemble %#x, and the leader to %#x", h.ensemble, leader.ensemble)
	}
	for _, m := range h.after(leader.start) {
		if theirs := leader.after(m.zxid - 1); len(theirs) > 0 && theirs[0].zxid == m.zxid && theirs[0] != m {
			return fmt.Sprintf("its entry %v is not the leader's entry %v", m.zxid, m.zxid)
		}
	}
	if last := zab.Zxid(h.Last); last >= leader.start {
		switch match := leader.floor(last); {
		case Zxid(match) < h.Committed:
			return fmt.Sprintf("it has committed up to %v, but the leader would cut it back to %v", h.Committed, match)
		case h.floor(match) != match:
			return fmt.Sprintf("it has gone past the leader's entry %v without having it", match)
		}
	}
	return ""
}
