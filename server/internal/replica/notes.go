package replica

import (
	"time"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

// A note is what one replica tells another outside the log. It is a tag and
// then its fields, in the client protocol's encoding. Its receiver calls act.
type note interface {
	encode() []byte
	act(r *Replica, from zab.ID)
}

// Tags are part of the peer protocol: never reuse or renumber one.
const (
	tagWrite byte = iota + 1
	tagOpen
	tagResume
	tagHeard
	tagMoved
	tagDigest
	tagKept // only to a leader that has pledged, since the first release does not know it
)

// Notes to the leader.
type (
	// writeNote forwards a client's write, with the identities that its ACL check needs.
	writeNote struct {
		conn   uint64
		caller tree.Caller
		xid    int32
		op     wire.Op
		body   []byte
	}
	// openNote asks for a new session.
	openNote struct {
		conn    uint64
		timeout time.Duration
	}
	// resumeNote moves a session to the connection that its client has come back on.
	resumeNote struct {
		conn     uint64
		session  int64
		timeout  time.Duration
		password []byte
	}
	// keptNote claims a session for the connection that was held through an election.
	keptNote struct {
		conn    uint64
		session int64
		timeout time.Duration
	}
	// heardNote lists sessions whose clients have shown life, so that they do not expire.
	heardNote struct{ sessions []int64 }
)

// Notes from the leader.
type (
	// movedNote closes a connection whose session has moved to another.
	movedNote struct{ conn uint64 }
	// digestAt is the digest of the leader's tree at one zxid.
	digestAt struct {
		zxid   zab.Zxid
		digest uint64
	}
)

func (r *Replica) tellLeader(n note) { r.tell(r.leader, n) }

func (r *Replica) tell(to zab.ID, n note) {
	if to == r.cfg.Quorum.ID {
		n.act(r, to)
		return
	}
	r.node.Tell(to, n.encode())
}

func startNote(tag byte, first uint64, extraBytes int) []byte {
	return wire.AppendInt64(append(make([]byte, 0, 64+extraBytes), tag), int64(first))
}

func (n writeNote) encode() []byte {
	b := wire.AppendInt64(startNote(tagWrite, n.conn, len(n.body)), n.caller.Session)
	b = wire.AppendInt32(wire.AppendInt32(b, n.xid), int32(n.op))
	b = wire.AppendInt32(wire.AppendBuffer(b, n.body), int32(len(n.caller.Identities)))
	for _, identity := range n.caller.Identities {
		b = wire.AppendString(wire.AppendString(b, identity.Scheme), identity.ID)
	}
	return b
}

func (n openNote) encode() []byte {
	return wire.AppendInt64(startNote(tagOpen, n.conn, 0), int64(n.timeout))
}

func (n resumeNote) encode() []byte {
	b := wire.AppendInt64(startNote(tagResume, n.conn, 0), n.session)
	return wire.AppendBuffer(wire.AppendInt64(b, int64(n.timeout)), n.password)
}

func (n keptNote) encode() []byte {
	return wire.AppendInt64(wire.AppendInt64(startNote(tagKept, n.conn, 0), n.session), int64(n.timeout))
}

func (n heardNote) encode() []byte {
	b := startNote(tagHeard, uint64(len(n.sessions)), 8*len(n.sessions))
	for _, session := range n.sessions {
		b = wire.AppendInt64(b, session)
	}
	return b
}

func (n movedNote) encode() []byte { return startNote(tagMoved, n.conn, 0) }

func (n digestAt) encode() []byte {
	return wire.AppendInt64(startNote(tagDigest, uint64(n.zxid), 0), int64(n.digest))
}

// decodeNote returns nil if data is not a whole note.
func decodeNote(data []byte) note {
	if len(data) == 0 {
		return nil
	}
	in := wire.NewReader(data[1:])
	first := uint64(in.Int64())
	var n note
	switch data[0] {
	case tagWrite:
		w := writeNote{conn: first, caller: tree.Caller{Session: in.Int64()}, xid: in.Int32(), op: wire.Op(in.Int32()), body: in.Buffer()}
		for left := in.Int32(); left > 0 && in.Err() == nil; left-- {
			w.caller.Identities = append(w.caller.Identities, acl.Identity{Scheme: in.String(), ID: in.String()})
		}
		n = w
	case tagOpen:
		n = openNote{conn: first, timeout: time.Duration(in.Int64())}
	case tagResume:
		n = resumeNote{conn: first, session: in.Int64(), timeout: time.Duration(in.Int64()), password: in.Buffer()}
	case tagKept:
		n = keptNote{conn: first, session: in.Int64(), timeout: time.Duration(in.Int64())}
	case tagHeard:
		var h heardNote
		for left := first; left > 0 && in.Err() == nil; left-- {
			h.sessions = append(h.sessions, in.Int64())
		}
		n = h
	case tagMoved:
		n = movedNote{conn: first}
	case tagDigest:
		n = digestAt{zxid: zab.Zxid(first), digest: uint64(in.Int64())}
	}
	if in.Err() != nil {
		return nil
	}
	return n
}

func (r *Replica) readNote(from zab.ID, data []byte) {
	if n := decodeNote(data); n != nil {
		n.act(r, from)
		return
	}
	r.node.Disconnect(from, "it sent a malformed note")
}
