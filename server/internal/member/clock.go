package member

import (
	"sync/atomic"
	"time"

	"github.com/zkd/zkd/server/internal/replica"
)

// clock ticks the replica, and sleeps through the ticks that have no work. The member's write
// lock guards it, but see rouse.
type clock struct {
	period time.Duration
	timer  *time.Timer
	last   time.Time   // of the last tick that the replica has had
	due    time.Time   // of the next one that has work
	dozing atomic.Bool // due may be more than one tick away
}

func (m *Member) startClock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := &m.clock
	c.last = time.Now()
	c.due, c.timer = c.last.Add(c.period), time.NewTimer(c.period)
	m.workers.Go(func() {
		defer c.timer.Stop()
		for {
			select {
			case <-c.timer.C:
				if m.enter() {
					c.tick(m.replica, m.cfg.Replica.Now())
					m.leave()
				}
			case <-m.ctx.Done():
				return
			}
		}
	})
}

// tick gives the replica the tick that is due. Any that a stalled process has missed since are
// dropped, so that its stall is not taken for the silence of peers or clients.
func (c *clock) tick(r *replica.Replica, sessionTime time.Time) {
	c.catchUp(r)
	now := time.Now()
	late := now.Sub(c.due)
	if c.last = c.due; late > c.period {
		c.last = now
		r.Stalled(late)
	}
	r.Tick(sessionTime)
	c.due = time.Time{} // for review to choose, once the tick's effects are out
	c.dozing.Store(true)
}

// catchUp gives the replica the ticks that have been slept through. It comes before any
// input, which they would otherwise seem to follow.
func (c *clock) catchUp(r *replica.Replica) {
	if lastIdle := c.due.Add(-c.period); lastIdle.After(c.last) {
		ticks := int(min(time.Since(c.last), lastIdle.Sub(c.last)) / c.period)
		r.Skip(ticks)
		c.last = c.after(ticks)
	}
}

// review shortens the sleep if the replica now has work sooner.
func (c *clock) review(r *replica.Replica) {
	if c.dozing.Load() {
		c.catchUp(r)
		ticks := r.IdleTicks(c.period)
		c.dozing.Store(ticks > 1)
		c.wakeAfter(ticks)
	}
}

// rouse ends the sleep at the next tick. The read lock will do, since only one caller gets through.
func (c *clock) rouse() {
	if c.dozing.Load() && c.dozing.Swap(false) {
		c.wakeAfter(int(time.Since(c.last)/c.period) + 1)
	}
}

func (c *clock) after(ticks int) time.Time { return c.last.Add(time.Duration(ticks) * c.period) }

func (c *clock) wakeAfter(ticks int) {
	if due := c.after(ticks); c.due.IsZero() || due.Before(c.due) {
		c.due = due
		c.timer.Reset(time.Until(due))
	}
}
