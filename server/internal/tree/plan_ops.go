package tree

import (
	"fmt"

	"github.com/zkd/zkd/internal/wire"
)

// Clients can tell which of several faults is reported, so the order of the
// checks in this file is Apache's.

func (p *Planner) planCreate(c Caller, q *request) wire.Code {
	kind, tenure, code := p.lifetime(c, q)
	if code != wire.OK {
		return code
	}
	if !hasParent(q.Path) {
		return wire.BadArguments
	}
	list, ok := p.resolveACL(c, q.ACL)
	if !ok {
		return wire.InvalidACL
	}
	parentPath := ParentOf(q.Path)
	parent, code := p.access(c, parentPath, wire.PermCreate)
	if code != wire.OK {
		return code
	}
	path, growth := q.Path, usage{1, int64(len(q.Data))}
	if q.Mode.IsSequential() {
		path = fmt.Sprintf("%s%010d", path, parent.creates)
	}
	switch {
	case !ValidPath(path):
		return wire.BadArguments
	case p.future.node(path).exists:
		return wire.NodeExists
	case parent.kind == Ephemeral:
		return wire.NoChildrenForEphemerals
	case p.overQuota(path, growth):
		return wire.QuotaExceeded
	}

	parent.creates++
	parent.children++
	p.put(parentPath, parent)
	d := draft{exists: true, acl: list, kind: kind, tenure: tenure}
	d.setData(path, q.Data, p.txn.Time)
	p.put(path, d)
	p.startCounting(path)
	p.charge(path, growth)
	p.txn.Changes = append(p.txn.Changes, Change{
		Op: q.Op, Path: path, Data: q.Data, ACL: list, Version: parent.creates, Kind: kind, Tenure: tenure,
	})
	return wire.OK
}

// lifetime works out what kind of node a create asks for.
func (p *Planner) lifetime(c Caller, q *request) (kind Kind, tenure int64, code wire.Code) {
	switch {
	case !q.Mode.Known():
		return 0, 0, wire.BadArguments
	case q.Mode.IsTTL() && !p.rules.ExtendedTypes:
		return 0, 0, wire.Unimplemented
	case q.Mode.IsTTL() && TTL.fits(q.TTLMs):
		return TTL, q.TTLMs, wire.OK
	case q.Mode.IsTTL() || q.Op == wire.OpCreateTTL:
		return 0, 0, wire.BadArguments
	case q.Op == wire.OpCreateContainer:
		return Container, 0, wire.OK
	case q.Mode.IsEphemeral():
		return Ephemeral, c.Session, wire.OK
	}
	return Persistent, 0, wire.OK
}

func (p *Planner) planDelete(c Caller, q *request) wire.Code {
	if !hasParent(q.Path) || isSystem(q.Path) {
		return wire.BadArguments
	}
	if _, code := p.access(c, ParentOf(q.Path), wire.PermDelete); code != wire.OK {
		return code
	}
	d := p.future.node(q.Path)
	switch {
	case !d.exists:
		return wire.NoNode
	case !q.expects(d.version):
		return wire.BadVersion
	case d.children > 0:
		return wire.NotEmpty
	}
	p.unlink(q.Path, d)
	p.txn.Changes = append(p.txn.Changes, Change{Op: wire.OpDelete, Path: q.Path})
	return wire.OK
}

func (p *Planner) unlink(path string, d draft) {
	p.put(path, draft{})
	p.leaveParent(path, d)
}

// leaveParent drafts what a node's end does to other nodes.
func (p *Planner) leaveParent(path string, d draft) {
	parentPath := ParentOf(path)
	parent := p.future.node(parentPath)
	parent.children--
	p.put(parentPath, parent)
	p.charge(path, usage{-1, -int64(d.size)})
}

func (p *Planner) planSetData(c Caller, q *request) wire.Code {
	d, code := p.access(c, q.Path, wire.PermWrite)
	switch {
	case code != wire.OK:
		return q.blamePath(code)
	case p.overQuota(q.Path, usage{0, int64(len(q.Data)) - int64(d.size)}):
		return wire.QuotaExceeded
	case !q.expects(d.version):
		return wire.BadVersion
	}
	p.overwrite(Change{Op: wire.OpSetData, Path: q.Path, Data: q.Data, Version: d.version + 1}, d)
	return wire.OK
}

func (p *Planner) overwrite(c Change, d draft) {
	growth := usage{0, int64(len(c.Data)) - int64(d.size)}
	d.setData(c.Path, c.Data, p.txn.Time)
	d.version = c.Version
	p.put(c.Path, d)
	p.charge(c.Path, growth)
	p.txn.Changes = append(p.txn.Changes, c)
}

func (p *Planner) planSetACL(c Caller, q *request) wire.Code {
	list, ok := p.resolveACL(c, q.ACL)
	if !ok {
		return q.blamePath(wire.InvalidACL)
	}
	d, code := p.access(c, q.Path, wire.PermAdmin)
	switch {
	case code != wire.OK:
		return q.blamePath(code)
	case !q.expects(d.aversion):
		return wire.BadVersion
	}
	d.acl = list
	d.aversion++
	p.put(q.Path, d)
	p.txn.Changes = append(p.txn.Changes, Change{Op: wire.OpSetACL, Path: q.Path, ACL: list, Version: d.aversion})
	return wire.OK
}

func (p *Planner) planCheck(c Caller, q *request) wire.Code {
	d, code := p.access(c, q.Path, wire.PermRead)
	switch {
	case code != wire.OK:
		return q.blamePath(code)
	case !q.expects(d.version):
		return wire.BadVersion
	}
	p.txn.Changes = append(p.txn.Changes, Change{Op: wire.OpCheck, Path: q.Path})
	return wire.OK
}

// access returns the node at path, if it exists and c holds perm on it.
func (p *Planner) access(c Caller, path string, perm wire.Perms) (draft, wire.Code) {
	d := p.future.node(path)
	switch {
	case !d.exists:
		return d, wire.NoNode
	case !p.rules.ACL.Allows(d.acl, perm, c.Identities):
		return d, wire.NoAuth
	}
	return d, wire.OK
}

func (p *Planner) resolveACL(c Caller, list []wire.ACL) ([]wire.ACL, bool) {
	list, ok := p.rules.ACL.Resolve(list, c.Identities)
	for _, entry := range list {
		p.aclBudget -= len(entry.Scheme) + len(entry.ID)
	}
	return list, ok && p.aclBudget >= 0
}

func (q *request) expects(version int32) bool {
	return q.Version == wire.AnyVersion || q.Version == version
}

// blamePath lets a malformed path outrank code. A request that finds its node
// has no need of the check.
func (q *request) blamePath(code wire.Code) wire.Code {
	if !ValidPath(q.Path) {
		return wire.BadArguments
	}
	return code
}
