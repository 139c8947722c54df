// Package logqueue stands between a server and a log handler that may block, as one does whose
// pipe nobody reads. Logging never waits: lines queue up, and past a bound are dropped and counted.
package logqueue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	maxLines = 4096
	// Patience is how long [Flush] waits for one line.
	Patience = time.Second
)

// Wrap returns a logger that queues its lines for log. If log does so already, it is returned as it
// is, so that a program and its servers can share a queue, and their lines stay in order.
func Wrap(log *slog.Logger) *slog.Logger {
	if _, queued := log.Handler().(handler); queued {
		return log
	}
	return slog.New(handler{log.Handler(), &queue{root: log.Handler()}})
}

// Flush waits until the lines that log has queued are written, or its handler has stopped taking
// them. Those that are left are dropped.
func Flush(log *slog.Logger) {
	if h, queued := log.Handler().(handler); queued {
		h.queue.flush()
	}
}

// Dropped counts the lines that found log's queue full, or that its handler failed to write.
func Dropped(log *slog.Logger) uint64 {
	h, queued := log.Handler().(handler)
	if !queued {
		return 0
	}
	h.queue.mu.Lock()
	defer h.queue.mu.Unlock()
	return h.queue.dropped
}

type handler struct {
	slog.Handler
	queue *queue
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	h.queue.add(line{h.Handler, record.Clone()})
	return nil
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.queue}
}

type line struct {
	to     slog.Handler
	record slog.Record
}

// queue is written out by a goroutine that lives only while there are lines.
type queue struct {
	root slog.Handler

	mu       sync.Mutex
	lines    []line
	writing  bool
	progress chan struct{} // if not nil, it is closed when the present line has been written
	stuck    bool          // a flush has given up on the present line
	written  uint64
	dropped  uint64
	gap      uint64 // dropped lines that the log has not been told of
}

func (q *queue) add(l line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A gap lasts until the queue is empty, so that its notice stands where the lines are missing.
	if len(q.lines) == maxLines || q.gap > 0 {
		q.drop(1)
		return
	}
	q.lines = append(q.lines, l)
	if !q.writing {
		q.writing = true
		go q.write()
	}
}

func (q *queue) drop(lines int) {
	q.dropped += uint64(lines)
	q.gap += uint64(lines)
}

func (q *queue) write() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.lines) > 0 || q.gap > 0 {
		next := q.next()
		q.mu.Unlock()
		err := next.to.Handle(context.Background(), next.record)
		q.mu.Lock()
		if err != nil {
			q.dropped++ // with no notice, which would fail in its turn
		}
		q.written++
		if q.progress != nil {
			close(q.progress)
		}
		q.progress, q.stuck = nil, false
	}
	q.lines, q.writing = nil, false
}

func (q *queue) next() (l line) {
	if len(q.lines) > 0 {
		l, q.lines[0], q.lines = q.lines[0], line{}, q.lines[1:]
		return l
	}
	l = line{q.root, slog.NewRecord(time.Now(), slog.LevelWarn, "dropped log lines, since the log was not being read", 0)}
	l.record.AddAttrs(slog.Uint64("lines", q.gap))
	q.gap = 0
	return l
}

func (q *queue) flush() {
	q.mu.Lock()
	defer q.mu.Unlock()
	// Others who share the queue may go on logging, so it need never be empty. The two further
	// lines are the present one and a notice.
	for last := q.written + uint64(len(q.lines)) + 2; q.writing && q.written < last; {
		if q.stuck {
			q.drop(len(q.lines))
			q.lines = nil
			return
		}
		if q.progress == nil {
			q.progress = make(chan struct{})
		}
		progress := q.progress
		q.mu.Unlock()
		select {
		case <-progress:
		case <-time.After(Patience):
		}
		q.mu.Lock()
		q.stuck = q.stuck || q.progress == progress
	}
}
