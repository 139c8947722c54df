package zktest

import (
	"maps"
	"time"

	"github.com/zkd/zkd/server/internal/netio"
)

// comeback is how long a client that lost its connection is expected back. Stock clients pause
// for up to two seconds between attempts.
const comeback = 3 * time.Second

// activity is what the gate knows of whether the clients are at rest. gate.mu guards it.
type activity struct {
	last   time.Time
	away   map[int64]time.Time // when each session lost its connection
	faults int                 // of Explore, that are still under way
}

// isChatter reports whether clients send op all the time, just to keep their sessions.
func (op Op) isChatter() bool { return op == OpPing || op == OpSync }

func (a *activity) stir(op Op) {
	if !op.isChatter() {
		a.last = time.Now()
	}
}

func (a *activity) leave(session int64) {
	a.last = time.Now()
	maps.DeleteFunc(a.away, func(_ int64, since time.Time) bool { return a.last.Sub(since) > comeback })
	a.away[session] = a.last
}

func (a *activity) comeBack(session int64) { delete(a.away, session) }

// unrest returns how much longer the clients must at least stay quiet, to have been so for d.
func (g *gate) unrest(d time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.activity.faults > 0 {
		return d
	}
	for p := range g.proxies {
		if p.isBusy() {
			return d
		}
	}
	connected := g.current()
	for session, since := range g.activity.away {
		if connected[session] == nil && time.Since(since) < comeback {
			return d
		}
	}
	return d - time.Since(g.activity.last)
}

// isBusy leaves out a connection on which a fault holds something: that waits for the test.
func (p *proxy) isBusy() (busy bool) {
	for _, l := range []*lane{&p.inbox, &p.outbox} {
		for _, k := range l.parcels {
			if k.action.kind == hold && !k.fault.isReleased() {
				return false
			}
			busy = busy || !k.Op.isChatter()
		}
	}
	for _, x := range p.pending {
		busy = busy || !x.Op.isChatter()
	}
	return busy
}

// AwaitQuiet is [Ensemble.AwaitQuiet], with an error in place of a failed test.
func (c *Cluster) AwaitQuiet(d time.Duration) error {
	if d <= 0 {
		return misuse("the clients cannot be seen to be quiet in %v", d)
	}
	// What a client does about the caller's last step may not have reached the gate yet.
	began := time.Now()
	for left := d; left > 0; left = c.gate.unrest(d) {
		if c.timeLeft(began, c.opts.patience) < 0 {
			return c.waitedInVain("the clients to be quiet for " + d.String())
		}
		if !netio.Sleep(c.ctx, left) {
			return closedWhile("the clients to be quiet")
		}
	}
	return nil
}
