package tree

import (
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// draft is what a node will be, as far as judging a request depends on it.
// Its zero value is a node that does not exist.
type draft struct {
	zxid              zab.Zxid // of the last proposal to touch it
	acl               []wire.ACL
	text              string // the data, only of a quota's limits or stats
	tenure, mtime     int64
	version, aversion int32
	creates, children int32
	size              int32
	kind              Kind
	exists            bool
}

func (t *Tree) draftOf(path string) draft {
	n, ok := t.Lookup(path)
	if !ok {
		return draft{}
	}
	d := n.draft()
	d.acl = n.ACL()
	d.setData(path, n.data, n.mtime)
	return d
}

// draft leaves out the ACL and the data.
func (s *state) draft() draft {
	return draft{
		tenure: s.tenure, mtime: s.mtime, version: s.version, aversion: s.aversion,
		creates: s.creates, children: s.children, kind: s.kind, exists: true,
	}
}

func (d *draft) setData(path string, data []byte, nowMs int64) {
	d.size, d.mtime, d.text = int32(len(data)), nowMs, ""
	if holdsQuotaText(path) {
		d.text = string(data)
	}
}

type sessionDraft struct {
	Session
	zxid zab.Zxid
	open bool
	// closed is the last outstanding close, or zero. It stands for the end of all the ephemerals
	// from before it, which are too many to draft one by one.
	closed zab.Zxid
}

// mark is something that a proposal left in a forecast: a node's draft, a
// session's draft (no path), or an item of newEphemerals (both).
type mark struct {
	zxid    zab.Zxid
	path    string
	session int64
}

// forecast is a tree as it will be once the outstanding proposals are applied.
type forecast struct {
	tree          *Tree
	drafts        map[string]draft
	sessions      map[int64]sessionDraft
	newEphemerals map[int64][]string // by session, oldest first
	marks         []mark             // oldest first
	retired       int                // how many of marks are done with
}

func newForecast(t *Tree) forecast {
	return forecast{
		tree:          t,
		drafts:        make(map[string]draft),
		sessions:      make(map[int64]sessionDraft),
		newEphemerals: make(map[int64][]string),
	}
}

func (f *forecast) node(path string) draft {
	d, drafted := f.drafts[path]
	if !drafted {
		d = f.tree.draftOf(path)
	}
	if d.kind == Ephemeral && d.zxid < f.sessions[d.tenure].closed {
		return draft{}
	}
	return d
}

// changing yields, in any order, each path at which the forecast may differ from the tree.
func (f *forecast) changing(yield func(path string) bool) {
	for path := range f.drafts {
		if !yield(path) {
			return
		}
	}
	for id := range f.sessions {
		for _, path := range f.tree.Ephemerals(id) {
			if _, drafted := f.drafts[path]; !drafted && !yield(path) {
				return
			}
		}
	}
}

func (f *forecast) session(id int64) (Session, bool) {
	if d, ok := f.sessions[id]; ok {
		return d.Session, d.open
	}
	return f.tree.Session(id)
}

func (f *forecast) putSession(d sessionDraft) {
	f.sessions[d.ID] = d
	f.marks = append(f.marks, mark{zxid: d.zxid, session: d.ID})
}

func (f *forecast) noteEphemeral(z zab.Zxid, session int64, path string) {
	f.newEphemerals[session] = append(f.newEphemerals[session], path)
	f.marks = append(f.marks, mark{z, path, session})
}

// retire forgets what the tree has come to hold itself.
func (f *forecast) retire(applied zab.Zxid) {
	for ; f.retired < len(f.marks) && f.marks[f.retired].zxid <= applied; f.retired++ {
		switch m := f.marks[f.retired]; {
		case m.path == "":
			if f.sessions[m.session].zxid <= applied {
				delete(f.sessions, m.session)
			}
		case m.session == 0:
			if f.drafts[m.path].zxid <= applied {
				delete(f.drafts, m.path)
			}
		case len(f.newEphemerals[m.session]) > 1:
			f.newEphemerals[m.session] = f.newEphemerals[m.session][1:]
		default:
			delete(f.newEphemerals, m.session)
		}
	}
	const burst = 1 << 16
	if f.retired == len(f.marks) && cap(f.marks) > burst {
		*f = newForecast(f.tree) // maps never shrink by themselves
	} else if f.retired > len(f.marks)/2 {
		f.marks, f.retired = slices.Delete(f.marks, 0, f.retired), 0
	}
}
