package tree

import (
	"slices"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// Caller is who sent a request.
type Caller struct {
	Session    int64
	Identities []acl.Identity
}

// Rules is the part of a server's configuration that decides writes.
type Rules struct {
	ACL           acl.Rules
	ExtendedTypes bool // TTL nodes may be created
	EnforceQuota  bool // hard limits refuse
}

// Planner judges requests for a leader, against the tree plus the proposals
// still outstanding. Each Txn it returns is valid until the next call, may
// alias the request, and must be applied at its zxid unless the whole Planner
// is dropped.
type Planner struct {
	rules  Rules
	future forecast

	// The txn being planned.
	zxid        zab.Zxid
	txn         Txn
	replaced    []replacedDraft   // what a multi must restore if it fails
	usageBefore map[string]string // stats nodes as they were before it
	aclBudget   int
}

type replacedDraft struct {
	path    string
	draft   draft
	drafted bool
}

// NewPlanner returns a Planner for a tree with nothing outstanding.
func NewPlanner(t *Tree, rules Rules) *Planner {
	return &Planner{rules: rules, future: newForecast(t), usageBefore: make(map[string]string)}
}

// Applied tells p that the tree holds everything up to z.
func (p *Planner) Applied(z zab.Zxid) { p.future.retire(z) }

// Session returns a session, from when its opening is planned until its close is.
func (p *Planner) Session(id int64) (Session, bool) { return p.future.session(id) }

func (p *Planner) start(z zab.Zxid, nowMs, session int64, op wire.Op) *Txn {
	p.zxid, p.replaced = z, emptied(p.replaced)
	p.txn = Txn{Session: session, Op: op, Time: nowMs, Changes: emptied(p.txn.Changes)}
	clear(p.usageBefore)
	return &p.txn
}

func (p *Planner) put(path string, d draft) {
	if p.txn.Op == wire.OpMulti {
		old, drafted := p.future.drafts[path]
		p.replaced = append(p.replaced, replacedDraft{path, old, drafted})
	}
	d.zxid = p.zxid
	p.future.drafts[path] = d
	m := mark{zxid: p.zxid, path: path}
	if last := len(p.future.marks) - 1; last < 0 || p.future.marks[last] != m { // a close comes here once for each child
		p.future.marks = append(p.future.marks, m)
	}
}

// abandon takes back the drafts of the multi being planned.
func (p *Planner) abandon() {
	for _, r := range slices.Backward(p.replaced) {
		if r.drafted {
			p.future.drafts[r.path] = r.draft
		} else {
			delete(p.future.drafts, r.path)
		}
	}
}

// Refuse returns a txn that only answers a request with code, which is not OK.
func (p *Planner) Refuse(z zab.Zxid, nowMs, session int64, op wire.Op, code wire.Code) *Txn {
	txn := p.start(z, nowMs, session, op)
	txn.Code = code
	return txn
}

// Answer is Refuse for any code, and an op whose reply has no body. A txn that succeeds must
// have a change, so it gets a check of the root, which changes nothing.
func (p *Planner) Answer(z zab.Zxid, nowMs, session int64, op wire.Op, code wire.Code) *Txn {
	txn := p.Refuse(z, nowMs, session, op, code)
	if code == wire.OK {
		txn.Changes = append(txn.Changes, Change{Op: wire.OpCheck, Path: "/"})
	}
	return txn
}

// Exists reports whether a node will be there once all that is planned has been applied.
func (p *Planner) Exists(path string) bool { return p.future.node(path).exists }

// ResumeSession plans the record of a session's move to another connection. See [Txn.Resumed].
func (p *Planner) ResumeSession(z zab.Zxid, nowMs, session int64, to Origin) *Txn {
	txn := p.Refuse(z, nowMs, session, wire.OpCreateSession, wire.SessionMoved)
	txn.Origin = Origin{to.Member, ^to.Conn}
	return txn
}

// OpenSession plans a new session. The txn fails if its ID is zero or in use.
func (p *Planner) OpenSession(z zab.Zxid, nowMs int64, s Session) *Txn {
	if _, open := p.Session(s.ID); open || s.ID == 0 {
		return p.Refuse(z, nowMs, s.ID, wire.OpCreateSession, wire.BadArguments)
	}
	txn := p.start(z, nowMs, s.ID, wire.OpCreateSession)
	txn.TimeoutMs, txn.Password = s.TimeoutMs, s.Password
	p.future.putSession(sessionDraft{Session: s, zxid: z, open: true, closed: p.future.sessions[s.ID].closed})
	return txn
}

// CloseSession plans the end of a session and of its ephemerals.
func (p *Planner) CloseSession(z zab.Zxid, nowMs, id int64) *Txn {
	if _, open := p.Session(id); !open {
		return p.Refuse(z, nowMs, id, wire.OpCloseSession, wire.SessionExpired)
	}
	txn := p.start(z, nowMs, id, wire.OpCloseSession)
	paths := append(p.future.tree.Ephemerals(id), p.future.newEphemerals[id]...)
	slices.Sort(paths) // as Apply will, for a quota's own nodes may be among them
	for path := range p.future.tree.prefetched(slices.Compact(paths)) {
		switch d := p.future.node(path); {
		case d.kind != Ephemeral || d.tenure != id:
		case isQuotaNode(path): // the charges that follow must find it gone
			p.unlink(path, d)
		default:
			p.leaveParent(path, d)
		}
	}
	p.future.putSession(sessionDraft{Session: Session{ID: id}, zxid: z, closed: z})
	return txn
}

// MayReconfigure reports whether c may write to the config node.
func (p *Planner) MayReconfigure(c Caller) bool {
	return p.rules.ACL.Allows(p.future.node(ConfigPath).acl, wire.PermWrite, c.Identities)
}

// SetConfig plans new text for the config node. Its reply is that of reconfig.
func (p *Planner) SetConfig(z zab.Zxid, nowMs, session int64, text []byte) *Txn {
	txn := p.start(z, nowMs, session, wire.OpReconfig)
	p.overwrite(Change{Op: wire.OpReconfig, Path: ConfigPath, Data: text, Version: -1}, p.future.node(ConfigPath))
	return txn
}
