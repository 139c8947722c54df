package zktest

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Once is [Ensemble.Once], with an error in place of a failed test.
func (c *Cluster) Once(m Match, a Action) (*Fault, error) { return c.intercept(m, a, true) }

// Always is [Ensemble.Always], with an error in place of a failed test.
func (c *Cluster) Always(m Match, a Action) (*Fault, error) { return c.intercept(m, a, false) }

func (c *Cluster) intercept(m Match, a Action, once bool) (*Fault, error) {
	switch err := c.checkMatch(m); {
	case err != nil:
		return nil, err
	case a.kind == pass, a.kind == fail && a.code == OK:
		return nil, errors.New("the action does nothing")
	case a.kind == fail && m.Op == OpConnect:
		return nil, errors.New("the answer to a handshake has no error code: use Drop or ExpireSession")
	}
	f := c.newFault("%v: %v", a, m)
	f.match, f.action, f.onlyOne = m, a, once
	c.gate.add(f)
	return f, nil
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
	f, err := c.Always(Match{Op: OpConnect, Session: session}, Drop())
	if err != nil {
		return nil, err
	}
	return f, c.sever(session)
}

// Starve is [Ensemble.Starve], with an error in place of a failed test.
func (c *Cluster) Starve(session int64) (*Fault, error) {
	if session == 0 {
		return nil, errNoSession
	}
	f := c.newFault("starve session %#x", session)
	f.match, f.starves = Match{Session: session}, true
	c.gate.add(f)
	return f, nil
}

func (c *Cluster) sever(session int64) error {
	severed := c.gate.sever(session)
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

// Request is a request that a member received.
type Request struct {
	Op       Op
	Paths    []string // one, or one for each part of a multi, or none
	Session  int64    // zero in a handshake for a new one
	Member   int
	Received time.Time
	Answered time.Time // zero unless a reply has left
	Code     Code      // of that reply
	// Concurrent is how many of the recording's requests were waiting for
	// their replies once this one had arrived, itself included.
	Concurrent int
}

// Recording gathers the requests that fit a Match, in order of arrival.
type Recording struct {
	gate  *gate
	match Match
	// gate.mu guards these.
	requests []Request
	waiting  int
}

// Record is [Ensemble.Record], with an error in place of a failed test.
func (c *Cluster) Record(m Match) (*Recording, error) {
	if err := c.checkMatch(m); err != nil {
		return nil, err
	}
	r := &Recording{gate: &c.gate, match: m}
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	c.gate.recordings = append(c.gate.recordings, r)
	return r, nil
}

// Requests returns what has been recorded so far.
func (r *Recording) Requests() []Request {
	r.gate.mu.Lock()
	defer r.gate.mu.Unlock()
	return slices.Clone(r.requests)
}

// MaxConcurrent returns the most of its requests that were unanswered at one time.
func (r *Recording) MaxConcurrent() (most int) {
	for _, request := range r.Requests() {
		most = max(most, request.Concurrent)
	}
	return most
}

// Stop records no further requests.
func (r *Recording) Stop() {
	r.gate.mu.Lock()
	defer r.gate.mu.Unlock()
	r.gate.recordings = slices.DeleteFunc(r.gate.recordings, func(other *Recording) bool { return other == r })
}

// AwaitRequests is [Ensemble.AwaitRequests], with an error in place of a failed test.
func (c *Cluster) AwaitRequests(r *Recording, n int) (requests []Request, err error) {
	err = c.await(func() string {
		if requests = r.Requests(); len(requests) < n {
			return fmt.Sprintf("%d requests (%v), of which %d came", n, r.match, len(requests))
		}
		return ""
	})
	return requests, err
}
