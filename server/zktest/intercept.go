package zktest

import "fmt"

// Once is [Ensemble.Once], with an error in place of a failed test.
func (c *Cluster) Once(m Match, a Action) (*Fault, error) { return c.intercept(nil, m, a, true) }

// Always is [Ensemble.Always], with an error in place of a failed test.
func (c *Cluster) Always(m Match, a Action) (*Fault, error) { return c.intercept(nil, m, a, false) }

func (c *Cluster) intercept(by *Ensemble, m Match, a Action, once bool) (*Fault, error) {
	if err := a.check(m.Op); err != nil {
		return nil, err
	}
	if err := c.checkMatch(by, m); err != nil {
		return nil, err
	}
	f := c.newInterception(m, a)
	if f.onlyOne = once; once {
		c.addDoubt(doubt{by, fmt.Sprintf("a fault never struck (%v)", f), f})
	}
	c.gate.add(f)
	return f, nil
}

func (c *Cluster) newInterception(m Match, a Action) *Fault {
	f := c.newFault("%v: %v", a, m)
	f.match, f.action = matcher{Match: m}, a
	return f
}

// Disconnect is [Ensemble.Disconnect], with an error in place of a failed test.
func (c *Cluster) Disconnect(session int64) error {
	if _, err := c.MemberOf(session); err != nil {
		return err
	}
	return c.sever(session)
}

// Refuse is [Ensemble.Refuse], with an error in place of a failed test.
func (c *Cluster) Refuse(session int64) (*Fault, error) {
	if session == 0 {
		return nil, errNoSession
	}
	f := c.newInterception(Match{Op: OpConnect, Session: session}, Drop())
	c.gate.add(f)
	return f, c.sever(session)
}

// Starve is [Ensemble.Starve], with an error in place of a failed test.
func (c *Cluster) Starve(session int64) (*Fault, error) {
	if session == 0 {
		return nil, errNoSession
	}
	f := c.newStarvation(Match{Session: session})
	c.gate.add(f)
	return f, nil
}

func (c *Cluster) newStarvation(whom Match) *Fault {
	f := c.newFault("starve %s", whom.sender())
	f.match, f.link = matcher{Match: whom}, starves
	return f
}

func (c *Cluster) sever(session int64) error {
	severed := c.gate.sever(Match{Session: session})
	return c.await(func() string {
		for _, p := range severed {
			if p.isOpen() && !c.isPaused(p.member) {
				return fmt.Sprintf("member %d to notice that session %#x is disconnected", p.member, session)
			}
		}
		return ""
	})
}

func (c *Cluster) isPaused(id int) bool {
	n, err := c.running(id)
	return err == nil && n.State().Paused
}
