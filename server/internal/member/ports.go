package node

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"sync"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/netio"
	"github.com/zkd/zkd/server/internal/peer"
	"github.com/zkd/zkd/server/internal/replica"
)

// ports holds the listeners. Its lock comes before the node's.
type ports struct {
	mu                   sync.Mutex
	client, secure, peer net.Listener
	self                 zab.Member // whose addresses they were last moved to
	closed               bool
}

func (p *ports) adopt(cfg *Config) {
	p.client, p.secure, p.peer = cfg.Client.Listener, cfg.Secure.Listener, cfg.Peer.Listener
	p.self, _ = zab.Membership{Members: cfg.Members}.Find(cfg.ID)
}

func (p *ports) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, l := range []net.Listener{p.client, p.secure, p.peer} {
		if l != nil {
			_ = l.Close()
		}
	}
}

// Addrs returns where the node listens. Each is nil if that port is not open.
func (n *Node) Addrs() (client, secure, peer net.Addr) {
	n.ports.mu.Lock()
	defer n.ports.mu.Unlock()
	return addrOf(n.ports.client), addrOf(n.ports.secure), addrOf(n.ports.peer)
}

func addrOf(l net.Listener) net.Addr {
	if l == nil {
		return nil
	}
	return l.Addr()
}

// listen opens the ports. A stored membership's addresses outrank the configured ones.
func (n *Node) listen() error {
	p := &n.ports
	p.mu.Lock()
	defer p.mu.Unlock()
	n.movePorts()
	for _, port := range []struct {
		listener   *net.Listener
		addr, whom string
	}{
		{&p.client, n.cfg.Client.Addr, "clients"},
		{&p.secure, n.cfg.Secure.Addr, "TLS clients"},
		{&p.peer, n.cfg.Peer.Addr, "peers"},
	} {
		if *port.listener == nil && port.addr != "" {
			l, err := n.cfg.Listen(port.addr)
			if err != nil {
				return fmt.Errorf("opening the port for %s: %w", port.whom, err)
			}
			*port.listener = l
		}
		if *port.listener != nil {
			n.log.Info("listening for "+port.whom, "addr", (*port.listener).Addr().String())
		}
	}
	if !n.cfg.Standalone {
		n.startMesh()
	}
	n.acceptClients(p.client, nil)
	n.acceptClients(p.secure, n.cfg.ClientTLS)
	return nil
}

func (n *Node) startMesh() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.mesh = peer.Start(peer.Config{
		Self:           n.cfg.ID,
		Listener:       n.ports.peer,
		Dial:           n.cfg.Dial,
		TLS:            n.cfg.PeerTLS,
		SkipHostCheck:  n.cfg.SkipPeerHostCheck,
		AdmitStrangers: n.cfg.Reconfig,
		Timeout:        min(n.cfg.silence(), handshakeTimeout),
		Handler:        linkHandler{n},
		Log:            n.log,
	}, n.others)
}

// Redial dials the peers that have no link now, and not after the usual pause.
func (n *Node) Redial() {
	if n.mesh != nil {
		n.mesh.Redial()
	}
}

func (n *Node) acceptClients(l net.Listener, secure *tls.Config) {
	if l != nil {
		n.workers.Go(func() {
			netio.Accept(n.ctx, l, n.log, func(conn net.Conn) { n.admit(conn, secure) })
		})
	}
}

// followMembership moves the ports after a reconfiguration.
func (n *Node) followMembership() {
	p := &n.ports
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	clientMoved, peerMoved := n.movePorts()
	if clientMoved {
		n.acceptClients(p.client, nil)
	}
	if peerMoved {
		n.mesh.SetListener(p.peer)
	}
}

func (n *Node) movePorts() (clientMoved, peerMoved bool) {
	var membership zab.Membership
	n.Inspect(func(r *replica.Replica) { membership = r.Status().Quorum.Membership })
	p := &n.ports
	self, ok := membership.Find(n.cfg.ID)
	if !ok || n.cfg.Standalone || !membership.Dynamic {
		return false, false
	}
	// A member that was set up to serve only TLS must not be opened by a client's request.
	plain := p.client != nil || n.cfg.Client.Addr != ""
	if plain && self.ClientAddr != "" && self.ClientAddr != p.self.ClientAddr {
		clientMoved = n.move(&p.client, self.ClientAddr)
	}
	if self.Host != p.self.Host || self.PeerPort != p.self.PeerPort {
		host := self.Host
		if configured, _, err := net.SplitHostPort(n.cfg.Peer.Addr); err == nil && isWildcard(configured) {
			host = configured
		}
		peerMoved = n.move(&p.peer, net.JoinHostPort(host, strconv.Itoa(self.PeerPort)))
	}
	p.self = self
	return clientMoved, peerMoved
}

func isWildcard(host string) bool { return net.ParseIP(cmp.Or(host, "::")).IsUnspecified() }

func (n *Node) move(listener *net.Listener, addr string) bool {
	if *listener != nil && (*listener).Addr().String() == addr {
		return false
	}
	l, err := n.cfg.Listen(addr)
	if err != nil {
		n.log.Error("cannot listen on the address that the membership gives this member; keeping the old one", "addr", addr, "err", err)
		return false
	}
	if *listener != nil {
		_ = (*listener).Close()
	}
	*listener = l
	n.log.Info("moved a port to the address that the membership gives this member", "addr", addr)
	return true
}
