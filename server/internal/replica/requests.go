package replica

import (
	"bytes"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/query"
)

// A connection's requests are answered in order. Writes leave for the leader
// at once, so they pipeline; a read waits until it is first in line, which is
// after the write before it and before the next one is applied. A sync holds
// back the writes behind it, or they could overtake a read that waits for it.
type request struct {
	wire.Request
	size int
	sent bool // it has gone to the leader, and its txn or barrier will answer it
}

func parseRequest(frame []byte) (request, bool) {
	q, err := wire.ParseRequest(frame)
	return request{Request: q, size: len(frame)}, err == nil
}

func (q request) isRead() bool { return q.Op == wire.OpPing || q.Op.IsRead() }

func (q request) isLogged() bool {
	return q.Op.IsWrite() || q.Op == wire.OpCloseSession || q.Op == wire.OpReconfig
}

// TryRead answers a frame if it is a read with nothing ahead of it, and
// otherwise leaves it for Handle. It needs only the read lock, and no Next.
// One connection's frames must not be handled concurrently.
func (r *Replica) TryRead(c *Conn, frame []byte) bool {
	q, ok := parseRequest(frame)
	if !ok || !q.isRead() || c.state != open || len(c.queue) > 0 || r.lacksLogin(c) {
		return false
	}
	c.markHeard()
	r.answerRead(c, q)
	return true
}

// Handle takes a client's next frame, without its length, and keeps no
// reference to it.
func (r *Replica) Handle(c *Conn, frame []byte) {
	switch c.state {
	case awaitingHello:
		r.handshake(c, frame)
	case awaitingQuorum, awaitingLeader:
		c.early = append(c.early, bytes.Clone(frame))
		c.queuedBytes += len(frame)
	case open:
		r.handleRequest(c, frame)
	case closing, closed:
	}
}

func (r *Replica) handleRequest(c *Conn, frame []byte) {
	if r.TryRead(c, frame) {
		return
	}
	c.markHeard()
	q, ok := parseRequest(frame)
	switch {
	case !ok:
		r.Hangup(c)
	case q.Op == wire.OpAuth:
		r.authenticate(c, q)
	case q.Op == wire.OpSASL:
		r.stepSASL(c, q)
	case r.lacksLogin(c):
		r.dismiss(c, q)
	default:
		r.enqueue(c, q)
	}
}

// enqueue puts a request in line. Nothing is taken after a closeSession or an unknown opcode,
// since the connection ends with its reply.
func (r *Replica) enqueue(c *Conn, q request) {
	if q.isLogged() && c.syncs == 0 && r.mode == serving {
		r.submit(c, &q)
	}
	q.Body = bytes.Clone(q.Body)
	c.queue = append(c.queue, q)
	c.queuedBytes += q.size
	switch {
	case q.Op == wire.OpSync:
		c.syncs++
	case q.Op == wire.OpCloseSession, !q.isLogged() && !q.isRead():
		c.state = closing
	}
	r.advance(c)
}

// advance answers from the head of the queue until a request has to wait.
func (r *Replica) advance(c *Conn) {
	for len(c.queue) > 0 && !c.queue[0].sent {
		q := c.queue[0]
		switch {
		case q.isRead():
			r.answerRead(c, c.pop())
		case !q.isLogged() && q.Op != wire.OpSync:
			c.reply(q.Xid, -1, wire.Unimplemented, nil)
			r.Hangup(c)
		case r.mode == readOnly:
			r.refuseReadOnly(c, c.pop())
		case q.Op == wire.OpSync:
			c.queue[0].sent = true
			r.node.Barrier(c.id)
		default:
			r.submit(c, &c.queue[0])
		}
	}
}

func (c *Conn) pop() request {
	q := c.queue[0]
	c.queue[0] = request{}
	if len(c.queue) == 1 {
		c.queue = c.queue[:0] // keeps the slot for a client that sends one at a time
	} else {
		c.queue = c.queue[1:]
	}
	c.queuedBytes -= q.size
	if q.Op == wire.OpSync {
		c.syncs--
	}
	return q
}

// answerRead builds the body in place behind its header, since it may be large.
func (r *Replica) answerRead(c *Conn, q request) {
	zxid := int64(r.applied)
	if q.Op == wire.OpPing {
		c.reply(wire.XidPing, zxid, wire.OK, nil)
		return
	}
	reader := query.Reader{Tree: r.tree, Watches: r.watches, ACL: r.cfg.Rules.ACL}
	frame, code := reader.Answer(wire.BeginReply(c.replyBuf), c, q.Op, q.Body)
	if code != wire.OK {
		c.reply(q.Xid, zxid, code, nil)
		return
	}
	wire.FinishReply(frame, q.Xid, zxid, wire.OK)
	c.replyBuf = c.send(frame)
}

// barrierPassed ends the wait of a resuming session or of a sync. A connection has one barrier
// at a time, so its id serves as the token.
func (r *Replica) barrierPassed(connID uint64) {
	c := r.conns.byID[connID]
	switch {
	case c == nil:
	case c.state == awaitingLeader:
		r.finishResume(c)
	case len(c.queue) > 0 && c.queue[0].Op == wire.OpSync:
		r.finishSync(c)
	}
}

// finishSync answers a sync, and lets go of the writes that it held back, up to the next sync.
func (r *Replica) finishSync(c *Conn) {
	q := c.pop()
	in := wire.NewReader(q.Body)
	path := in.Buffer()
	if in.Err() != nil {
		c.reply(q.Xid, int64(r.applied), wire.MarshallingError, nil)
	} else {
		c.reply(q.Xid, int64(r.applied), wire.OK, wire.AppendBuffer(nil, path))
	}
	for i := 0; i < len(c.queue) && c.queue[i].Op != wire.OpSync; i++ {
		if c.queue[i].isLogged() {
			r.submit(c, &c.queue[i])
		}
	}
	r.advance(c)
}
