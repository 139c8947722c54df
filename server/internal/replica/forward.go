package replica

import (
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/query"
)

// Once a write has left for the leader, nothing can keep it from being applied, so the reads ahead
// of it must be answered without delay, whether or not the client takes their replies. A write
// therefore passes only reads whose replies are expected to be small. Behind others it waits.
const (
	maxExpected = 256 << 10
	// unknown is expected of a reply that no write may pass. That goes for a sync too, whose
	// barrier may outlast the write.
	unknown = maxExpected + 1
	// bareReply is a header and a Stat, roughly.
	bareReply = 100
)

// forwarded sums up the front of a connection's queue, in which every write has left.
type forwarded struct {
	requests, writes int
	expected         int // bytes of replies to those that are not writes
	largestWrite     int // since there last was none
}

// remove takes off the first request of the queue.
func (f *forwarded) remove(q request) {
	if f.requests == 0 {
		return
	}
	f.requests--
	f.expected -= q.expected
	if q.isLogged() {
		if f.writes--; f.writes == 0 {
			f.largestWrite = 0
		}
	}
}

// forward sends the leader each write that may pass the requests ahead of it.
func (r *Replica) forward(c *Conn) {
	f := &c.forwarded
	for r.mode == serving && !c.held && !c.stalled && f.requests < len(c.queue) && (f.expected == 0 || f.expected <= min(c.out.Room(), maxExpected)) {
		r.forwardNext(c)
	}
}

func (r *Replica) forwardNext(c *Conn) {
	f := &c.forwarded
	q := &c.queue[f.requests]
	f.requests++
	switch {
	case q.isLogged():
		f.writes++
		f.largestWrite = max(f.largestWrite, len(q.Body))
		r.submit(c, q)
	case q.Op == wire.OpPing, q.Op == wire.OpExists:
		q.expected = bareReply
	case q.Op == wire.OpGetData:
		// The node may be about to get its data from one of the writes ahead.
		q.expected = bareReply + max(query.Reader{Tree: r.tree}.DataSize(q.Body), f.largestWrite)
	default:
		q.expected = unknown
	}
	f.expected += q.expected
}
