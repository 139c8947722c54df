package zktest

import (
	"net"
	"slices"
	"sync"
	"time"
)

// gate stands between all clients and the members. Its lock also guards the
// proxies, and is never held while waiting.
type gate struct {
	changes      *signal
	maxFrameSize int

	mu         sync.Mutex
	faults     []*Fault
	recordings []*Recording
	proxies    map[*proxy]struct{}
	handshakes uint64
}

func (g *gate) wrap(conn net.Conn, member int) net.Conn {
	p := &proxy{Conn: conn, gate: g, member: member}
	p.changed.L = &g.mu
	g.mu.Lock()
	defer g.mu.Unlock()
	g.proxies[p] = struct{}{}
	return p
}

func (g *gate) list() []*Fault {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.faults)
}

func (g *gate) add(f *Fault) {
	f.undo = func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.faults = without(g.faults, f)
		for p := range g.proxies {
			if p.starved && g.starver(p.session) == nil {
				p.sever()
			}
			p.changed.Broadcast()
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults = append(g.faults, f)
}

func (g *gate) starver(session int64) *Fault {
	for _, f := range g.faults {
		if f.starves && f.match.Session == session {
			return f
		}
	}
	return nil
}

// claim returns the fault that is to strike a request, if any.
func (g *gate) claim(r *Request) *Fault {
	for _, f := range g.faults {
		if !f.starves && !f.spent && f.match.fits(r) {
			f.spent = f.onlyOne
			return f
		}
	}
	return nil
}

// recorded is a request's place in a recording.
type recorded struct {
	recording *Recording
	index     int
}

func (g *gate) record(r *Request) (places []recorded) {
	for _, recording := range g.recordings {
		if recording.match.fits(r) {
			recording.waiting++
			r.Received, r.Concurrent = time.Now(), recording.waiting
			places = append(places, recorded{recording, len(recording.requests)})
			recording.requests = append(recording.requests, *r)
			g.changes.notify()
		}
	}
	return places
}

// connected returns the member that each connected session is on.
func (g *gate) connected() map[int64]int {
	g.mu.Lock()
	defer g.mu.Unlock()
	members, latest := map[int64]int{}, map[int64]uint64{}
	for p := range g.proxies {
		if p.welcomed > latest[p.session] && p.readErr == nil && !p.dismissed {
			members[p.session], latest[p.session] = p.member, p.welcomed
		}
	}
	return members
}

// healthy returns the sessions whose pings would reach a member that passes the test.
func (g *gate) healthy(serves func(member int) bool) (sessions []int64) {
	connected := g.connected()
	g.mu.Lock()
	defer g.mu.Unlock()
	for session, member := range connected {
		if serves(member) && g.starver(session) == nil {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

func (g *gate) sever(session int64) (severed []*proxy) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for p := range g.proxies {
		if p.session == session {
			p.sever()
			severed = append(severed, p)
		}
	}
	return severed
}
