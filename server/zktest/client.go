package zktest

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"
)

// Client stands for one client of the ensemble under a name. Whoever connects to its addresses,
// or through its dialer, is that client, in every session that it has. So faults can be aimed at
// it before it has connected, here or with [Match].
type Client struct {
	cluster *Cluster
	name    string
}

// Client is [Ensemble.Client], with an error in place of a failed test.
func (c *Cluster) Client(name string) (*Client, error) {
	if name == "" {
		return nil, misuse("a client's name cannot be empty")
	}
	err := c.exclusively(func() error {
		if !slices.Contains(c.clients, name) {
			c.clients = append(c.clients, name)
		}
		return c.openDoors(c.all()...)
	})
	if err != nil {
		return nil, err
	}
	return &Client{c, name}, nil
}

// Addrs returns the client's own host:port for each member, in order of id.
func (cl *Client) Addrs() (addrs []string) {
	for _, m := range cl.cluster.all() {
		if addr, ok := m.port.doorOf(cl.name); ok {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// ConnectString returns Addrs joined by commas.
func (cl *Client) ConnectString() string { return strings.Join(cl.Addrs(), ",") }

// DialContext connects as this client to a member, given its address or one of Addrs.
func (cl *Client) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	return cl.cluster.DialContext(ctx, network, cl.own(addr))
}

// Dial is DialContext in the form that go-zookeeper's WithDialer takes.
func (cl *Client) Dial(network, addr string, timeout time.Duration) (net.Conn, error) {
	return cl.cluster.Dial(network, cl.own(addr), timeout)
}

func (cl *Client) own(addr string) string {
	for _, m := range cl.cluster.all() {
		if door, ok := m.port.doorOf(cl.name); ok && m.spec.ClientAddr == addr {
			return door
		}
	}
	return addr
}

// Refuse closes the client's connections, and hangs up on its handshakes until the fault is released.
func (cl *Client) Refuse() *Fault {
	f := cl.add(cl.cluster.newInterception(Match{Op: OpConnect, Client: cl.name}, Drop()))
	cl.cluster.gate.sever(Match{Client: cl.name})
	return f
}

// Starve silently drops all that the client sends and is sent, until the fault is released.
// Release closes the connections that lost something.
func (cl *Client) Starve() *Fault { return cl.add(cl.cluster.newStarvation(Match{Client: cl.name})) }

// Slow makes all that the client sends and is sent take d longer, as distance would, until the
// fault is released. Requests still overlap, so a hundred in a pipeline take 2d in all.
func (cl *Client) Slow(d time.Duration) *Fault {
	f := cl.cluster.newFault("slow client %q by %v each way", cl.name, d)
	f.match.Client, f.link, f.latency = cl.name, slows, d
	return cl.add(f)
}

// HoldEvents keeps the client's watch events from it until the fault is released. Replies wait
// behind a held event, except those to pings.
func (cl *Client) HoldEvents() *Fault {
	return cl.add(cl.cluster.newInterception(Match{Op: OpEvent, Client: cl.name}, Hold()))
}

func (cl *Client) add(f *Fault) *Fault {
	cl.cluster.gate.add(f)
	return f
}
