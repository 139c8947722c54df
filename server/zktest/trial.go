package zktest

import (
	"fmt"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
)

// trial puts one schedule of faults into effect, as the clients' requests pass the gate.
type trial struct {
	cluster *Cluster
	flooded chan struct{} // closed at mostSteps

	// gate.mu guards the rest.
	cursor   *explore.Cursor
	lines    []*line                 // one for each of the cursor's steps
	timeouts map[int64]time.Duration // of the sessions that this ensemble has granted
	doomed   map[int64]bool          // sessions that a fault is about to expire
	over     bool
}

func (c *Cluster) beginTrial(schedule explore.Schedule) (*trial, error) {
	t := &trial{
		cluster: c, flooded: make(chan struct{}), cursor: schedule.Follow(),
		timeouts: map[int64]time.Duration{}, doomed: map[int64]bool{},
	}
	restored, err := c.Sessions()
	for _, s := range restored {
		t.timeouts[s.ID] = s.Timeout
	}
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	c.gate.trial = t
	return t, err
}

// meet returns the fault that is to strike x: the schedule's, or else any that has claimed it.
func (t *trial) meet(p *proxy, x *exchange) *Fault {
	if _, granted := t.timeouts[x.Session]; !granted && x.Session != 0 {
		// A client that an earlier run left open has found its old port. Told that its session
		// has expired, it would begin a new one and take part in this run.
		return t.cluster.newInterception(Match{Op: OpConnect}, Drop())
	}
	// No program sees a ping, and none can do anything about a close that fails.
	if t.over || x.Op == OpPing || x.Op == OpCloseSession || x.Op == "" {
		return x.fault
	}
	step := x.step()
	if x.fault != nil && (x.Op != OpConnect || !t.doomed[x.Session]) { // an expiry's own hold is none of the scenario's
		step.Nature = explore.Taken
	}
	kind, strikes := t.cursor.Meet(step)
	if t.lines = append(t.lines, x.line); len(t.lines) == t.cluster.opts.search.mostSteps {
		t.over = true
		close(t.flooded)
	}
	if !strikes {
		return x.fault
	}
	x.line.fault = kind.String()
	t.cluster.excuse(0)
	action, aftermath := t.plan(kind, p, x)
	if action == (Action{}) {
		t.inBackground(aftermath)
		return nil
	}
	f := t.cluster.newFault("%v", kind)
	if f.action = action; aftermath != nil {
		f.then = func() { t.inBackground(aftermath) }
	}
	return f
}

func (x *exchange) step() explore.Step {
	s := explore.Step{Client: x.Client, Op: string(x.Op), Text: x.line.text}
	if len(x.Paths) > 0 {
		s.Path = x.Paths[0]
	}
	switch {
	case x.Op == OpEvent:
		s.Nature = explore.Event
	case x.Op == OpConnect && x.Session == 0:
		s.Nature = explore.NewSession
	case x.Op.isWrite():
		s.Nature = explore.Write
	}
	return s
}

// inBackground lets a fault go on after its step. It begins under gate.mu, and returns the rest.
func (t *trial) inBackground(a aftermath) {
	g, rest := &t.cluster.gate, a()
	g.activity.faults++
	g.workers.Go(func() {
		rest()
		g.mu.Lock()
		defer g.mu.Unlock()
		g.activity.faults--
		g.activity.last = time.Now()
	})
}

// end stops the faults that have not struck yet, and returns what took place.
func (t *trial) end() ([]explore.Step, []explore.Hit) {
	t.cluster.gate.mu.Lock()
	defer t.cluster.gate.mu.Unlock()
	t.over = true
	for i, l := range t.lines {
		t.cursor.Steps[i].Result = fmt.Sprint(l.code, l.result != "", l.lost)
	}
	return t.cursor.Steps, t.cursor.Hits
}
