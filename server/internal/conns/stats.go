package conns

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// Latency sums up how long requests took. Requests that arrive together are
// timed together, from their arrival to the last one's reply.
type Latency struct {
	Count         uint64
	Sum, Min, Max time.Duration
}

func (l *Latency) add(d time.Duration) {
	if l.Count == 0 || d < l.Min {
		l.Min = d
	}
	l.Count++
	l.Sum += d
	l.Max = max(l.Max, d)
}

// Mean is zero before the first request.
func (l Latency) Mean() time.Duration { return l.Sum / time.Duration(max(l.Count, 1)) }

// Traffic is what srst and crst reset.
type Traffic struct {
	Received, Sent uint64 // frames
	Latency        Latency
}

// traffic is the whole server's. It is touched once a batch, not once a frame.
type traffic struct {
	mu sync.Mutex
	Traffic
}

func (t *traffic) update(change func(*Traffic)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.Traffic)
}

// Activity is what one connection has done.
type Activity struct {
	Traffic
	LastOp      wire.Op
	LastXid     int32
	LastZxid    int64
	LastReply   time.Time
	LastLatency time.Duration
}

// clientStats is one connection's. The outlet's lock guards it.
type clientStats struct {
	Activity
	frames, published uint64 // sent, ever; and of those, added to the server's

	awaited int // replies until the stopwatch stops
	began   time.Time
}

func (s *clientStats) countReceived(frames [][]byte, began time.Time, answered bool, total *traffic) {
	if len(frames) == 0 {
		return
	}
	s.Received += uint64(len(frames))
	if q, err := wire.ParseRequest(frames[len(frames)-1]); s.LastOp == 0 && len(frames) == 1 {
		s.LastOp = wire.OpCreateSession
	} else if err == nil {
		s.LastOp = q.Op
		if q.Xid >= 0 {
			s.LastXid = q.Xid
		}
	}
	total.update(func(t *Traffic) { t.Received += uint64(len(frames)) })
	if answered {
		s.record(began, total)
	}
}

func (s *clientStats) countSent(frame []byte, isReply bool, total *traffic) {
	s.Sent++
	s.frames++
	if !isReply {
		return
	}
	if s.frames > 1 { // the first answers the handshake, and has no zxid
		s.LastZxid = int64(binary.BigEndian.Uint64(frame[2*lengthSize:]))
	}
	if s.awaited > 0 {
		if s.awaited--; s.awaited == 0 {
			s.record(s.began, total)
		}
	}
}

func (s *clientStats) publishSent(total *traffic) {
	total.update(func(t *Traffic) { t.Sent += s.frames - s.published })
	s.published = s.frames
}

func (s *clientStats) record(began time.Time, total *traffic) {
	s.LastReply = time.Now()
	s.LastLatency = s.LastReply.Sub(began)
	s.Latency.add(s.LastLatency)
	total.update(func(t *Traffic) { t.Latency.add(s.LastLatency) })
}
