// Package query answers the requests that change nothing in the tree.
package query

import (
	"cmp"
	"strings"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/server/internal/watch"
)

// Client is the connection that asks.
type Client interface {
	watch.Watcher
	Session() int64
}

// Reader answers from one member's state. The tree must not change during a
// call, or a watch could miss the change that follows its read.
type Reader struct {
	Tree    *tree.Tree
	Watches *watch.Table
	ACL     acl.Rules
	Room    int // the most that a reply may grow to, or zero for any size
}

// NoRoom is no code of the protocol. It says that the reply would outgrow [Reader.Room], and
// that the request has had no effect, so it can be asked again.
const NoRoom wire.Code = 1

func (r Reader) outgrows(size int) bool { return r.Room > 0 && size > r.Room }

// Answer appends the body of the reply to a request whose op [wire.Op.IsRead].
// Unless the code is OK it appends nothing.
func (r Reader) Answer(dst []byte, c Client, op wire.Op, body []byte) ([]byte, wire.Code) {
	in := wire.NewReader(body)
	switch op {
	case wire.OpExists, wire.OpGetData, wire.OpGetChildren, wire.OpGetChildren2:
		// Not a ReadRequest, which would put the path on the heap.
		path, watching := in.Buffer(), in.Bool()
		if in.Err() != nil {
			return dst, wire.MarshallingError
		}
		return r.read(dst, c, op, string(path), watching)
	case wire.OpGetACL, wire.OpGetAllChildrenNumber, wire.OpGetEphemerals:
		path := in.String()
		if in.Err() != nil {
			return dst, wire.MarshallingError
		}
		reply, code := r.describe(dst, c, op, path)
		return r.fit(dst, reply, code)
	case wire.OpMultiRead:
		return r.multiRead(dst, c, &in)
	case wire.OpWhoAmI:
		return r.fit(dst, appendIdentities(dst, c.Identities()), wire.OK)
	case wire.OpAddWatch:
		return r.addWatch(dst, c, &in)
	case wire.OpCheckWatches, wire.OpRemoveWatches:
		return dst, r.findWatches(c, op, &in)
	case wire.OpSetWatches, wire.OpSetWatches2:
		return dst, r.setWatches(c, op, &in)
	default:
		return dst, wire.Unimplemented
	}
}

// fit takes back a reply that has turned out too large.
func (r Reader) fit(dst, reply []byte, code wire.Code) ([]byte, wire.Code) {
	if r.outgrows(len(reply)) {
		return dst, NoRoom
	}
	return reply, code
}

// DataSize returns how much data the reply to a getData would carry now.
func (r Reader) DataSize(body []byte) int {
	in := wire.NewReader(body)
	n, exists := r.lookup(string(in.Buffer()))
	if !exists {
		return 0
	}
	return int(n.Stat().DataLength)
}

// lookup takes the empty path for the root, as Apache does.
func (r Reader) lookup(path string) (tree.Node, bool) {
	return r.Tree.Lookup(cmp.Or(path, "/"))
}

// access returns the node at path, if it exists and c holds one of perms on it.
func (r Reader) access(c Client, path string, perms wire.Perms) (tree.Node, wire.Code) {
	n, exists := r.lookup(path)
	switch {
	case !exists:
		return tree.Node{}, wire.NoNode
	case !r.ACL.Allows(n.ACL(), perms, c.Identities()):
		return tree.Node{}, wire.NoAuth
	}
	return n, wire.OK
}

func (r Reader) read(dst []byte, c Client, op wire.Op, path string, watching bool) ([]byte, wire.Code) {
	n, code := r.access(c, path, wire.PermRead)
	if op == wire.OpExists && code == wire.NoNode {
		if strings.Contains(path, "\x00") {
			return dst, wire.BadArguments
		}
	} else if code != wire.OK {
		return dst, code
	}
	kind := watch.Children
	if op == wire.OpExists || op == wire.OpGetData {
		kind = watch.Data
	}
	reply := dst
	if code == wire.OK {
		if reply, code = r.appendNode(dst, op, &n); code != wire.OK {
			return dst, code
		}
	}
	if watching && !r.Watches.Add(c, kind, path) {
		return dst, wire.QuotaExceeded
	}
	return reply, code
}

// appendNode stops as soon as it knows that there is no room.
func (r Reader) appendNode(dst []byte, op wire.Op, n *tree.Node) ([]byte, wire.Code) {
	stat := n.Stat()
	switch op {
	case wire.OpGetData:
		if r.outgrows(len(dst) + int(stat.DataLength)) {
			return nil, NoRoom
		}
		dst = n.AppendData(grow(dst, int(stat.DataLength)))
	case wire.OpGetChildren, wire.OpGetChildren2:
		const shortestName = 5 // with its length
		if r.outgrows(int(stat.NumChildren) * shortestName) {
			return nil, NoRoom
		}
		dst = wire.AppendInt32(dst, stat.NumChildren)
		for name := range r.Tree.Children(n) {
			if dst = wire.AppendBuffer(grow(dst, len(name)), name); r.outgrows(len(dst)) {
				return nil, NoRoom
			}
		}
	}
	if op != wire.OpGetChildren {
		dst = wire.AppendStat(dst, stat)
	}
	return dst, wire.OK
}

// grow makes room for so many bytes and the fields around them. It doubles, where append would
// add a quarter, and so copy a long reply five times over while other requests wait.
func grow(dst []byte, bytes int) []byte {
	const fields = 4 + 68 // a length and a Stat
	if cap(dst)-len(dst) >= bytes+fields {
		return dst
	}
	return append(make([]byte, 0, 2*len(dst)+bytes+fields), dst...)
}

func (r Reader) describe(dst []byte, c Client, op wire.Op, path string) ([]byte, wire.Code) {
	switch op {
	case wire.OpGetACL:
		n, code := r.access(c, path, wire.PermRead|wire.PermAdmin)
		if code != wire.OK {
			return dst, code
		}
		list := n.ACL()
		if !r.ACL.Allows(list, wire.PermAdmin, c.Identities()) {
			list = acl.Redact(list)
		}
		return wire.AppendStat(wire.AppendACLs(dst, list), n.Stat()), wire.OK
	case wire.OpGetAllChildrenNumber:
		n, code := r.access(c, path, wire.PermRead)
		if code != wire.OK {
			return dst, code
		}
		return wire.AppendInt32(dst, int32(r.Tree.CountDescendants(&n))), wire.OK
	default:
		// Java's trim, which takes every control character for a blank.
		if trimmed := strings.TrimFunc(path, func(c rune) bool { return c <= ' ' }); trimmed == "" || trimmed == "/" {
			path = ""
		}
		return wire.AppendStrings(dst, r.Tree.EphemeralsWithPrefix(c.Session(), path)), wire.OK
	}
}

// maxMultiReadReply bounds what one request can make the server build: a
// megabyte of parts could name the same large node 50,000 times.
const maxMultiReadReply = 128 << 20

func (r Reader) multiRead(dst []byte, c Client, in *wire.Reader) ([]byte, wire.Code) {
	start := len(dst)
	for op, more := in.NextPart(); more; op, more = in.NextPart() {
		var q wire.ReadRequest
		q.Parse(in)
		if op != wire.OpGetData && op != wire.OpGetChildren || len(dst)-start > maxMultiReadReply {
			return dst[:start], wire.MarshallingError
		}
		part, code := r.read(wire.AppendPart(dst, op, wire.OK), c, op, q.Path, false)
		if code == NoRoom || r.outgrows(len(part)) {
			return dst[:start], NoRoom
		}
		if code != wire.OK {
			part = wire.AppendFailedPart(part[:len(dst)], code)
		}
		dst = part
	}
	if in.Err() != nil {
		return dst[:start], wire.MarshallingError
	}
	return wire.AppendPartsEnd(dst), wire.OK
}

func appendIdentities(dst []byte, ids []acl.Identity) []byte {
	dst = wire.AppendInt32(dst, int32(len(ids)))
	for _, id := range ids {
		dst = wire.AppendString(wire.AppendString(dst, id.Scheme), id.User())
	}
	return dst
}
