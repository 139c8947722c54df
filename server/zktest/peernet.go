package zktest

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/zkd/zkd/internal/memnet"
)

var errUnreachable = errors.New("the fixture has cut this link")

// peerNetwork carries the links between members, in memory, and their faults.
type peerNetwork struct {
	network memnet.Network

	mu      sync.Mutex
	changed sync.Cond
	sides   map[int]int // zero for a member that no partition names
	paused  map[int]bool
	shapes  map[route]shape
	links   map[*peerConn]struct{}
}

type route struct{ from, to int }

type shape struct {
	silent bool
	delay  time.Duration
}

// listen leaves a port that cannot be opened for the node to report.
func (p *peerNetwork) listen(id int) net.Listener {
	addr := net.JoinHostPort(loopback, strconv.Itoa(firstPeerPort+id))
	l, _ := p.network.Listen(addr)
	return l
}

func (p *peerNetwork) dialer(from int) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		at, _ := netip.ParseAddrPort(addr)
		out := route{from, int(at.Port()) - firstPeerPort}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.isCut(out) {
			return nil, errUnreachable
		}
		conn, err := p.network.DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		link := &peerConn{Conn: conn, network: p, out: out}
		p.links[link] = struct{}{}
		return link, nil
	}
}

func (p *peerNetwork) isCut(r route) bool {
	return p.sides[r.from] != p.sides[r.to] || p.paused[r.from] || p.paused[r.to]
}

// placeOf returns a member's side, negative if it is paused, and whether a link of its is silent.
func (p *peerNetwork) placeOf(id int) (side int, silenced bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paused[id] {
		return -1, false
	}
	for r, s := range p.shapes {
		silenced = silenced || s.silent && (r.from == id || r.to == id)
	}
	return p.sides[id], silenced
}

// change edits the faults, and brings the open links into line.
func (p *peerNetwork) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	for link := range p.links {
		link.closed = link.closed || p.isCut(link.out)
		link.reap()
	}
	p.changed.Broadcast()
}

func (p *peerNetwork) heal() {
	p.change(func() { p.sides, p.shapes = map[int]int{}, map[route]shape{} })
}

func (p *peerNetwork) setPaused(id int, paused bool) {
	p.change(func() { p.paused[id] = paused })
}

// peerConn is the dialer's end of a link, where both directions are shaped.
type peerConn struct {
	net.Conn
	network *peerNetwork
	out     route
	closed  bool // under network.mu
}

func (c *peerConn) Write(b []byte) (int, error) {
	if !c.travel(c.out) {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(b)
}

func (c *peerConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if !c.travel(route{c.out.to, c.out.from}) {
		return 0, net.ErrClosed
	}
	return n, err
}

// travel waits for as long as the route holds bytes back.
func (c *peerConn) travel(r route) bool {
	p := c.network
	p.mu.Lock()
	defer p.mu.Unlock()
	for sent := time.Now(); !c.closed; {
		s := p.shapes[r]
		switch left := s.delay - time.Since(sent); {
		case s.silent:
			p.changed.Wait()
		case left > 0:
			alarm := time.AfterFunc(left, func() { p.change(func() {}) })
			p.changed.Wait()
			alarm.Stop()
		default:
			return true
		}
	}
	return false
}

func (c *peerConn) Close() error {
	c.network.change(func() { c.closed = true })
	return nil
}

// reap closes a link, unless the news of that would have to travel a silent route.
func (c *peerConn) reap() {
	switch p := c.network; {
	case !c.closed:
	case p.shapes[c.out].silent && !p.isCut(c.out):
		_ = c.SetDeadline(time.Now())
	default:
		_ = c.Conn.Close()
		delete(p.links, c)
	}
}
