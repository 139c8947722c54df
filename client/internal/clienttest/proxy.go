package clienttest

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/wire"
)

// Proxy stands between one client and the server.
type Proxy struct {
	// Requests leaves out probes and pings.
	Requests *Log[Request]
	// Probes holds the time of each.
	Probes *Log[time.Time]
	// Hellos holds every handshake that the client sent, and Sessions every one that was accepted.
	Hellos   *Log[wire.ConnectRequest]
	Sessions *Log[wire.ConnectResponse]

	env      *Env
	network  memnet.Network
	listener net.Listener
	running  sync.WaitGroup

	mu           sync.Mutex
	rules        []*rule
	pipes        []*pipe
	blocked      chan struct{} // closed to let dials through again
	mostInFlight int
}

func newProxy(e *Env) *Proxy {
	p := &Proxy{
		env: e, Requests: NewLog[Request](e.t), Probes: NewLog[time.Time](e.t),
		Hellos: NewLog[wire.ConnectRequest](e.t), Sessions: NewLog[wire.ConnectResponse](e.t),
	}
	var err error
	p.listener, err = p.network.Listen("127.0.0.1:0")
	require.NoError(e.t, err)
	e.t.Cleanup(func() {
		_ = p.listener.Close()
		p.Cut()
		p.running.Wait()
	})
	return p
}

func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	p.mu.Lock()
	blocked := p.blocked
	p.mu.Unlock()
	if blocked != nil {
		select {
		case <-blocked:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	server, err := p.env.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	near, err := p.network.DialContext(ctx, network, p.listener.Addr().String())
	var far net.Conn
	if err == nil {
		far, err = p.listener.Accept()
	}
	if err != nil {
		_ = server.Close()
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c := &pipe{proxy: p, number: len(p.pipes) + 1, client: far, server: server, inFlight: map[int32]Request{}}
	p.pipes = append(p.pipes, c)
	p.running.Go(c.carryRequests)
	p.running.Go(c.carryReplies)
	return near, nil
}

func (p *Proxy) allPipes() []*pipe {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.pipes)
}

// Cut closes the current connection.
func (p *Proxy) Cut() {
	for _, c := range p.allPipes() {
		c.close()
	}
}

// Block makes dials hang until Heal.
func (p *Proxy) Block() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.blocked == nil {
		p.blocked = make(chan struct{})
	}
}

// Disconnect closes the current connection, and allows no other until Heal.
func (p *Proxy) Disconnect() {
	p.Block()
	p.Cut()
}

// Partition is like Disconnect, but the connection just falls silent.
func (p *Proxy) Partition() {
	p.Block()
	for _, c := range p.allPipes() {
		c.mute.Store(true)
	}
}

// Heal lets the client connect again.
func (p *Proxy) Heal() {
	for _, c := range p.allPipes() {
		if c.mute.Load() {
			c.close()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.blocked != nil {
		close(p.blocked)
		p.blocked = nil
	}
}

// Matching returns the requests so far that match.
func (p *Proxy) Matching(match Match) []Request {
	return slices.DeleteFunc(p.Requests.All(), func(r Request) bool { return !match(r) })
}

// MostInFlight is the largest number of Requests that have awaited replies at once.
func (p *Proxy) MostInFlight() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.mostInFlight
}
