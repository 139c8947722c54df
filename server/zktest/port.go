package zktest

import (
	"net"
	"sync"
	"sync/atomic"

	"github.com/zkd/zkd/server/internal/netio"
)

// port holds a member's client address for the life of the ensemble, so that
// nothing else can take it while the member is down. Until then it hangs up on
// whoever connects.
type port struct {
	listener net.Listener
	borrower atomic.Pointer[loan]
}

func (c *Cluster) openPort(id int) (p *port, err error) {
	addr := loopback + ":0"
	if id <= len(c.opts.addrs) {
		addr = c.opts.addrs[id-1]
	}
	p = &port{}
	if c.opts.inMemoryNetwork {
		p.listener, err = c.clientNet.Listen(addr)
	} else {
		p.listener, err = net.Listen("tcp", addr)
	}
	if err != nil {
		return nil, err
	}
	c.workers.Go(func() { netio.Accept(c.ctx, p.listener, c.log, p.pass) })
	return p, nil
}

func (p *port) pass(conn net.Conn) {
	if l := p.borrower.Load(); l != nil {
		select {
		case l.conns <- conn:
			return
		case <-l.closed:
		}
	}
	_ = conn.Close()
}

func (p *port) close() { _ = p.listener.Close() }

// lend returns a listener for one run of the member.
func (p *port) lend() net.Listener {
	l := &loan{addr: p.listener.Addr(), conns: make(chan net.Conn), closed: make(chan struct{})}
	p.borrower.Store(l)
	return l
}

type loan struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *loan) Addr() net.Addr { return l.addr }

func (l *loan) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *loan) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}
