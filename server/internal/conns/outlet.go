package conns

import (
	"encoding/binary"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

const (
	// chunkSize is the most that goes into one write call. A connection is not
	// read while a full chunk waits for it.
	chunkSize = 256 << 10
	// maxUnsent is how far a client may fall behind before it is dropped.
	maxUnsent = 128 << 20
	// Once all clients together are maxUnsentTotal behind, it is maxUnsentTight.
	maxUnsentTotal = 512 << 20
	maxUnsentTight = 4 << 20
	// linger is how long a closing connection may take over each chunk.
	linger = 10 * time.Second
)

var errSlowReader = errors.New("it does not read its replies and events")

// chunk is bytes on their way out. Connections share a pool of them, so an idle one holds none.
type chunk struct{ data []byte }

type bufferPool struct {
	free sync.Pool
	full atomic.Int64 // chunks that wait behind another, on all connections
}

func (p *bufferPool) get() *chunk {
	if c, ok := p.free.Get().(*chunk); ok {
		return c
	}
	return &chunk{}
}

func (p *bufferPool) put(c *chunk) {
	c.data = c.data[:0]
	p.free.Put(c)
}

// outlet queues what the replica says to one client. The client's reading
// goroutine corks it for a batch and then writes the replies itself; what comes
// at any other time is written by a goroutine that lives only that long.
type outlet struct {
	client *client
	socket net.Conn
	conn   net.Conn    // socket, with whatever wraps it
	full   atomic.Bool // chunks has more than one

	mu       sync.Mutex
	changed  sync.Cond
	chunks   []*chunk
	corked   bool
	flushing bool
	closed   bool // nothing more is queued
	broken   bool // nothing more is written
	stats    clientStats
}

// Send implements replica.Outlet.
func (o *outlet) Send(frame []byte) {
	o.client.recharge()
	s := o.client.set
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.stats.countSent(frame, int32(binary.BigEndian.Uint32(frame[lengthSize:])) != wire.XidEvent, &s.traffic)
	if behind := len(o.chunks) * chunkSize; behind > maxUnsent || behind > maxUnsentTight && s.buffers.full.Load() > maxUnsentTotal/chunkSize {
		s.complain(o.client, errSlowReader)
		o.abortLocked()
		return
	}
	o.queue(frame)
	if !o.corked && !o.flushing {
		o.flushing = true
		s.member.GoOnLeaving(o.flushAll)
	}
}

// Close implements replica.Outlet.
func (o *outlet) Close() {
	o.client.recharge()
	o.shut()
}

func (o *outlet) queue(data []byte) {
	pool := &o.client.set.buffers
	for len(data) > 0 {
		if len(o.chunks) == 0 {
			o.chunks = append(o.chunks, pool.get())
		} else if len(o.chunks[len(o.chunks)-1].data) == chunkSize {
			o.chunks = append(o.chunks, pool.get())
			pool.full.Add(1)
			o.full.Store(true)
		}
		last := o.chunks[len(o.chunks)-1]
		room := min(len(data), chunkSize-len(last.data))
		last.data, data = append(last.data, data[:room]...), data[room:]
	}
}

func (o *outlet) take() *chunk {
	first := o.chunks[0]
	o.chunks = slices.Delete(o.chunks, 0, 1)
	if len(o.chunks) > 0 {
		o.client.set.buffers.full.Add(-1)
		o.full.Store(len(o.chunks) > 1)
	}
	return first
}

func (o *outlet) isFull() bool { return o.full.Load() }

// cork waits for room, and holds back writes until uncork.
func (o *outlet) cork() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.corked = o.awaitRoomLocked()
	return o.corked
}

// uncork writes the replies to a batch of frames.
func (o *outlet) uncork(frames [][]byte, began time.Time, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.corked = false
	o.stats.countReceived(frames, began, answered, &o.client.set.traffic)
	if o.flushing || len(o.chunks) == 0 {
		return
	}
	o.flushing = true
	if o.flushOne(); len(o.chunks) > 0 {
		o.client.set.member.Go(o.flushAll)
	} else {
		o.flushing = false
	}
}

// flushAll is for whoever set flushing.
func (o *outlet) flushAll() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.chunks) > 0 {
		o.flushOne()
	}
	o.flushing = false
	o.changed.Broadcast()
}

// flushOne lets go of the lock while it writes.
func (o *outlet) flushOne() {
	next := o.take()
	if o.closed {
		_ = o.conn.SetWriteDeadline(time.Now().Add(linger))
	}
	o.stats.publishSent(&o.client.set.traffic)
	o.mu.Unlock()
	o.changed.Broadcast()
	_, err := o.conn.Write(next.data)
	o.client.set.buffers.put(next)
	o.mu.Lock()
	if err != nil {
		o.abortLocked()
	}
}

// shut wakes the reading goroutine, which then finishes the connection.
func (o *outlet) shut() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		_ = o.conn.SetReadDeadline(time.Now())
		_ = o.conn.SetWriteDeadline(time.Now().Add(linger))
		o.changed.Broadcast()
	}
}

// abort closes the socket now, and drops what is queued.
func (o *outlet) abort() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.abortLocked()
}

func (o *outlet) abortLocked() {
	o.closed, o.broken = true, true
	for len(o.chunks) > 0 {
		o.take()
	}
	_ = o.conn.SetDeadline(time.Now())
	_ = o.socket.Close()
	o.changed.Broadcast()
}

// The waits below are the reading goroutine's, and report whether to go on.

func (o *outlet) awaitRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.awaitRoomLocked()
}

func (o *outlet) awaitRoomLocked() bool {
	for o.isFull() && !o.closed {
		o.changed.Wait()
	}
	return !o.closed
}

func (o *outlet) awaitFrameAfter(sent uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.stats.frames == sent && !o.closed {
		o.changed.Wait()
	}
	return !o.closed
}

func (o *outlet) awaitSent() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.flushing {
		o.changed.Wait()
	}
	return !o.broken
}

func (o *outlet) framesSent() uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stats.frames
}

// timeReplies starts a stopwatch on the next so many replies, unless one runs.
func (o *outlet) timeReplies(replies int, began time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stats.awaited == 0 {
		o.stats.awaited, o.stats.began = replies, began
	}
}

// sendText queues the answer to a four-letter word. The outlet must be corked.
func (o *outlet) sendText(answer string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.stats.frames++
		o.queue([]byte(answer))
		_ = o.conn.SetWriteDeadline(time.Now().Add(linger))
	}
}
