package node

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// spareDescriptors are kept from clients, since a log that cannot open its next
// segment stops the member.
const spareDescriptors = 128

// clientSet holds every client socket, from accept to close.
type clientSet struct {
	mu            sync.Mutex
	all           map[*client]struct{}
	perAddr       map[netip.Addr]int
	accepted      uint64
	closed        bool
	lastComplaint time.Time
	withheld      int // complaints since then
}

func (n *Node) admit(socket net.Conn, secure *tls.Config) {
	c := newClient(n, socket, secure)
	if err := n.clients.add(c, &n.cfg); err != nil {
		n.complain(c, err)
		_ = c.out.conn.Close()
		return
	}
	n.workers.Go(func() {
		defer n.clients.remove(c)
		c.serve()
	})
}

func (s *clientSet) add(c *client, cfg *Config) error {
	files, limited := descriptorLimit()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return ErrStopped
	case cfg.MaxConns > 0 && len(s.all) >= cfg.MaxConns:
		return fmt.Errorf("the server has its limit of %d connections (maxCnxns)", cfg.MaxConns)
	case cfg.MaxConnsPerAddr > 0 && s.perAddr[c.ip] >= cfg.MaxConnsPerAddr:
		return fmt.Errorf("its address has its limit of %d connections (maxClientCnxns)", cfg.MaxConnsPerAddr)
	case limited && int64(len(s.all)) >= files-min(files/2, spareDescriptors):
		return fmt.Errorf("the server has as many connections as its limit of %d open files allows (ulimit -n)", files)
	case s.all == nil:
		s.all, s.perAddr = map[*client]struct{}{}, map[netip.Addr]int{}
	}
	s.accepted++
	c.number = s.accepted
	s.all[c] = struct{}{}
	s.perAddr[c.ip]++
	return nil
}

func (s *clientSet) remove(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, c)
	if s.perAddr[c.ip]--; s.perAddr[c.ip] == 0 {
		delete(s.perAddr, c.ip)
	}
}

func (s *clientSet) list() []*client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.all))
}

func (s *clientSet) abortAll() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	for _, c := range s.list() {
		c.out.abort()
	}
}

// complain logs why a client was turned away, at most once a second, so that
// clients cannot fill the log.
func (n *Node) complain(c *client, reason error) {
	s := &n.clients
	s.mu.Lock()
	if s.closed || time.Since(s.lastComplaint) < time.Second {
		s.withheld++
		s.mu.Unlock()
		return
	}
	withheld := s.withheld
	s.lastComplaint, s.withheld = time.Now(), 0
	s.mu.Unlock()
	log := n.log
	if withheld > 0 {
		log = log.With("notLogged", withheld)
	}
	log.Warn("closing a client's connection", "client", c.out.socket.RemoteAddr().String(), "reason", reason)
}
