package conns

import "sync"

// Most batches of replies fit a small chunk. A large one is the most that goes into one write call.
const (
	smallChunk = 2 << 10
	largeChunk = 64 << 10
)

// chunk is bytes on their way out. Connections share pools of them, so an idle one holds none.
type chunk struct {
	data       []byte
	next       *chunk
	replyBytes int  // the rest of data is events
	forReply   bool // it was taken for a reply, and counts against their budget
	writing    bool // nothing more may be added
}

// unsent is one connection's queue of chunks.
type unsent struct {
	first, last *chunk
	held        int // the chunks' capacity
	replyBytes  int
}

func (u *unsent) isEmpty() bool { return u.first == nil }

func (u *unsent) add(m *memory, data []byte, isReply bool) {
	for len(data) > 0 {
		last := u.last
		switch {
		case last == nil || last.writing:
			last = u.extend(m, smallChunk, isReply)
		case len(last.data) == largeChunk:
			last = u.extend(m, largeChunk, isReply)
		case len(last.data) == cap(last.data):
			// Trading buffers keeps the chunk's place in the queue.
			spare := m.take(largeChunk, last.forReply)
			last.data, spare.data = append(spare.data, last.data...), last.data
			m.recycle(spare)
			u.held += largeChunk - smallChunk
		}
		n := min(len(data), cap(last.data)-len(last.data))
		last.data, data = append(last.data, data[:n]...), data[n:]
		if isReply {
			last.replyBytes += n
			u.replyBytes += n
		}
	}
}

func (u *unsent) extend(m *memory, size int, forReply bool) *chunk {
	c := m.take(size, forReply)
	if u.last == nil {
		u.first = c
	} else {
		u.last.next = c
	}
	u.last = c
	u.held += size
	return c
}

// begin returns the bytes to write next. They are held until finish.
func (u *unsent) begin() []byte {
	u.first.writing = true
	return u.first.data
}

func (u *unsent) finish(m *memory) { m.recycle(u.pop()) }

func (u *unsent) pop() *chunk {
	c := u.first
	if u.first = c.next; u.first == nil {
		u.last = nil
	}
	c.next = nil
	u.held -= cap(c.data)
	u.replyBytes -= c.replyBytes
	return c
}

// drop empties the queue. A chunk that a write may still be looking at is not used again.
func (u *unsent) drop(m *memory) {
	for !u.isEmpty() {
		if c := u.pop(); c.writing {
			m.count(c, -1)
		} else {
			m.recycle(c)
		}
	}
}

func (m *memory) pool(size int) *sync.Pool {
	if size == smallChunk {
		return &m.small
	}
	return &m.large
}

func (m *memory) take(size int, forReply bool) *chunk {
	c, ok := m.pool(size).Get().(*chunk)
	if !ok {
		c = &chunk{data: make([]byte, 0, size)}
	}
	c.forReply = forReply
	m.count(c, 1)
	return c
}

func (m *memory) recycle(c *chunk) {
	m.count(c, -1)
	*c = chunk{data: c.data[:0]}
	m.pool(cap(c.data)).Put(c)
}

func (m *memory) count(c *chunk, sign int) {
	m.unsent.Add(int64(sign * cap(c.data)))
	if c.forReply {
		m.replies.add(sign * cap(c.data))
	}
}
