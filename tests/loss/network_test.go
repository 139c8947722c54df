package loss

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
)

// listener accepts in-memory connections.
type listener struct {
	incoming chan net.Conn
	open     context.Context
	close    context.CancelFunc
}

func newListener() *listener {
	l := &listener{incoming: make(chan net.Conn)}
	l.open, l.close = context.WithCancel(context.Background())
	return l
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.incoming:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error   { l.close(); return nil }
func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (l *listener) dial() (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.incoming <- far:
		return near, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// network joins the members' peer ports, by host name.
type network struct {
	mu        sync.Mutex
	listeners map[string]*listener
	blocked   map[[2]string]bool
	links     []*link
}

// link is a relay between two hosts.
type link struct {
	ends   map[string]net.Conn // the one that faces each host
	silent atomic.Bool         // nothing passes, not even a close
}

func newNetwork() *network {
	return &network{listeners: map[string]*listener{}, blocked: map[[2]string]bool{}}
}

func pair(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

func (n *network) listen(host string) *listener {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners[host] = newListener()
	return n.listeners[host]
}

func (n *network) dial(from, addr string) (net.Conn, error) {
	to, _, _ := net.SplitHostPort(addr)
	n.mu.Lock()
	port := n.listeners[to]
	n.mu.Unlock()
	if port == nil {
		return nil, fmt.Errorf("%s has never started", to)
	}
	far, err := port.dial()
	if err != nil {
		return nil, err
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	if n.blocked[pair(from, to)] {
		far.Close()
		return nil, fmt.Errorf("%s is cut off from %s", from, to)
	}
	conn, near := net.Pipe()
	l := &link{ends: map[string]net.Conn{from: near, to: far}}
	n.links = append(n.links, l)
	go l.relay(near, far)
	go l.relay(far, near)
	return conn, nil
}

func (l *link) relay(from, to net.Conn) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		switch silent := l.silent.Load(); {
		case err != nil && silent:
			return
		case err != nil:
			to.Close()
			return
		case !silent:
			_, _ = to.Write(buf[:n]) // the relay that reads from it sees it close
		}
	}
}

// cut parts m from each of the others. They see their links close, but m hears
// only silence, so it is the last to know.
func (n *network) cut(m *member, others ...*member) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, other := range others {
		n.blocked[pair(m.host, other.host)] = true
		for _, l := range n.links {
			if l.ends[m.host] != nil && l.ends[other.host] != nil {
				l.silent.Store(true)
				l.ends[other.host].Close()
			}
		}
	}
}

// mend lets m and each of the others make new links.
func (n *network) mend(m *member, others ...*member) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, other := range others {
		delete(n.blocked, pair(m.host, other.host))
	}
}
