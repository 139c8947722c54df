package zktest

import (
	"fmt"
	"slices"
	"time"
)

// Recording gathers the requests that fit a Match, in order of arrival.
type Recording struct {
	gate *gate
	// gate.mu guards these.
	match    matcher
	requests []Request
	waiting  int
}

// Record is [Ensemble.Record], with an error in place of a failed test.
func (c *Cluster) Record(m Match) (*Recording, error) { return c.startRecording(nil, m) }

func (c *Cluster) startRecording(by *Ensemble, m Match) (*Recording, error) {
	if err := c.checkMatch(by, m); err != nil {
		return nil, err
	}
	r := &Recording{gate: &c.gate, match: matcher{Match: m}}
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
			return fmt.Sprintf("%d requests (%v), of which %d came", n, r.match.Match, len(requests))
		}
		return ""
	})
	return requests, err
}

// recorded is a request's place in a recording.
type recorded struct {
	recording *Recording
	index     int
}

func (g *gate) record(r Request) (places []recorded) {
	for _, recording := range g.recordings {
		if recording.match.takes(&r) {
			recording.waiting++
			r.Concurrent = recording.waiting
			places = append(places, recorded{recording, len(recording.requests)})
			recording.requests = append(recording.requests, r)
			g.changes.notify()
		}
	}
	return places
}

// finish says that the request waits no longer.
func (at recorded) finish(answered bool, code Code) {
	at.recording.waiting--
	if answered {
		request := &at.recording.requests[at.index]
		request.Answered, request.Code = time.Now(), code
	}
}
