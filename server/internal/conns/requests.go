package node

import (
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// A connection is not read while it has this much unanswered.
const (
	maxQueued      = 2048
	maxQueuedBytes = 4 << 20
	// maxInFlight is for the whole server. Above it each connection gets one
	// request at a time, so that none starves and pings still pass.
	maxInFlight = 64 << 20
)

// handle feeds frames to the replica, and reports whether to read more.
func (c *client) handle(frames [][]byte) bool {
	for len(frames) > 0 {
		if !c.out.cork() {
			return false
		}
		began := time.Now()
		taken, queued, full := c.tryReads(frames), 0, false
		if taken < len(frames) && !c.out.isFull() {
			var more int
			more, queued, full = c.submit(frames[taken:], began)
			taken += more
		}
		c.out.uncork(frames[:taken], began, queued == 0)
		frames = frames[taken:]
		if full && !c.awaitRoom() || c.node.ctx.Err() != nil {
			return false
		}
	}
	return c.out.awaitRoom()
}

// tryReads answers the leading frames that need only the read lock.
func (c *client) tryReads(frames [][]byte) (taken int) {
	if q, err := wire.ParseRequest(frames[0]); err != nil || q.Op.IsWrite() {
		return 0
	}
	n := c.node
	n.mu.RLock()
	defer n.mu.RUnlock()
	if n.paused || n.stopped {
		return 0
	}
	for taken < len(frames) && !c.out.isFull() && n.replica.TryRead(c.conn, frames[taken]) {
		taken++
	}
	return taken
}

// submit hands over frames under the write lock, until the connection has too much under way.
func (c *client) submit(frames [][]byte, began time.Time) (taken, queued int, full bool) {
	n := c.node
	if !n.enter() {
		return 0, 0, false
	}
	defer n.leave()
	for full = c.isOverdrawn(); taken < len(frames) && !full && !c.out.isFull(); full = c.isOverdrawn() {
		n.replica.Handle(c.conn, frames[taken])
		taken++
		c.recharge()
	}
	queued, _ = c.conn.Queued()
	c.out.timeReplies(queued, began)
	return taken, queued, full
}

func (c *client) isOverdrawn() bool {
	requests, bytes := c.conn.Queued()
	return requests >= maxQueued || bytes >= maxQueuedBytes || requests > 0 && c.node.inFlight >= maxInFlight
}

// recharge brings the server's total up to date. Under the read lock the
// connection has nothing queued, so nothing is written.
func (c *client) recharge() {
	if _, bytes := c.conn.Queued(); bytes != c.charged {
		c.node.inFlight += bytes - c.charged
		c.charged = bytes
	}
}

// awaitRoom waits until enough of the connection's requests are answered.
func (c *client) awaitRoom() bool {
	for {
		c.node.mu.RLock()
		overdrawn, sent := c.isOverdrawn(), c.out.framesSent()
		c.node.mu.RUnlock()
		if !overdrawn {
			return true
		}
		if !c.out.awaitFrameAfter(sent) {
			return false
		}
	}
}
