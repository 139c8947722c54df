package zktest

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// signal wakes waiters when anything may have changed. With none, it costs one load.
type signal struct{ next atomic.Pointer[chan struct{}] }

func (s *signal) notify() {
	if s.next.Load() != nil {
		if next := s.next.Swap(nil); next != nil {
			close(*next)
		}
	}
}

func (s *signal) subscribe() <-chan struct{} {
	for {
		if next := s.next.Load(); next != nil {
			return *next
		}
		next := make(chan struct{})
		if s.next.CompareAndSwap(nil, &next) {
			return next
		}
	}
}

// await returns once missing has nothing to name. What it last named goes into
// the error. A check that gives a node input signals a change itself, so it
// must not do that each time it is asked.
func (c *Cluster) await(missing func() string) error {
	began, deadline := time.Now(), time.NewTimer(c.opts.patience)
	defer deadline.Stop()
	for {
		changed := c.changes.subscribe()
		what := missing()
		if what == "" {
			return nil
		}
		left := c.timeLeft(began, c.opts.patience)
		if left <= 0 {
			return c.waitedInVain(what)
		}
		deadline.Reset(left)
		select {
		case <-changed:
			runtime.Gosched() // changes come in bursts, and one look does for a whole burst
		case <-deadline.C:
		case <-c.ctx.Done():
			return closedWhile(what)
		}
	}
}

// excuse keeps a fault of Explore that will last d from using up anyone's time. The caller holds gate.mu.
func (c *Cluster) excuse(d time.Duration) {
	c.excused.Store(max(c.excused.Load(), time.Now().Add(d).UnixNano()))
}

// timeLeft returns what remains of a limit. It runs from the end of the last excuse, if that is later.
func (c *Cluster) timeLeft(began time.Time, limit time.Duration) time.Duration {
	return limit - min(time.Since(began), time.Since(time.Unix(0, c.excused.Load())))
}

func (c *Cluster) waitedInVain(what string) error {
	return fmt.Errorf("waited %v for %s\n%s", c.opts.patience, what, c.describe())
}

func closedWhile(what string) error { return fmt.Errorf("%w, while waiting for %s", errClosed, what) }

func (c *Cluster) describe() string {
	var lines []string
	for _, v := range c.look() {
		lines = append(lines, "\t"+v.status().String())
	}
	return strings.Join(lines, "\n")
}
