package zktest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/node"
)

const (
	loopback = "127.0.0.1"
	// Members reach each other in memory, so these ports are never opened.
	firstPeerPort     = 28880
	firstElectionPort = 38880
)

// member is what outlasts a node's restarts.
type member struct {
	id   int
	spec zab.Member
	port *port
	mem  *vfs.Mem // nil on the real disk
	dir  string
	tls  *tls.Config
	node atomic.Pointer[node.Node] // nil while it is stopped by a control

	diskFaults []*Fault // under Cluster.mu, like the next
	stepHolds  []*Fault
}

func (c *Cluster) newMember(observer bool) (m *member, err error) {
	c.mu.Lock()
	c.lastID++
	m = &member{id: c.lastID}
	c.mu.Unlock()
	if m.dir = filepath.Join(c.opts.dir, strconv.Itoa(m.id)); c.opts.dir == "" {
		m.mem, m.dir = vfs.NewMem(), "/data"
	}
	if c.authority != nil {
		if m.tls, err = c.authority.Config("member "+strconv.Itoa(m.id), loopback, "localhost"); err != nil {
			return nil, err
		}
		m.tls.ClientAuth = tls.RequireAndVerifyClientCert
	}
	if m.port, err = c.openPort(m.id); err != nil {
		return nil, fmt.Errorf("member %d: %w", m.id, err)
	}
	m.spec = zab.Member{
		ID: zab.ID(m.id), Host: loopback, PeerPort: firstPeerPort + m.id, ElectionPort: firstElectionPort + m.id,
		ClientAddr: m.port.listener.Addr().String(), Observer: observer,
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members = append(c.members, m)
	return m, nil
}

func (m *member) fs() vfs.FS {
	if m.mem == nil {
		return vfs.OS{}
	}
	return m.mem.Process()
}

// startMembers opens every peer port first, so that no first dial is refused.
func (c *Cluster) startMembers(members []*member) error {
	configs := make([]node.Config, len(members))
	for i, m := range members {
		configs[i] = c.configure(m)
	}
	var errs []error
	for i, m := range members {
		n, err := node.Start(configs[i])
		if err != nil {
			errs = append(errs, fmt.Errorf("starting member %d: %w", m.id, err))
		}
		m.node.Store(n)
	}
	c.changes.notify()
	return errors.Join(errs...)
}

func (c *Cluster) configure(m *member) node.Config {
	const syncLimit = 10
	o := &c.opts
	config := node.Config{
		ID:         m.spec.ID,
		Members:    c.membership(),
		Standalone: o.voters+o.observers == 1 && !o.reconfig,
		MinVoters:  1,

		FS: m.fs(), DataDir: m.dir, LogDir: m.dir,
		SnapshotsKept: 3, CheckpointBytes: 4 << 20, WindowBytes: o.diffWindow,

		Listen:    func(string) (net.Listener, error) { return nil, errors.New("a fixture's members keep their addresses") },
		Dial:      c.peers.dialer(m.id),
		ClientTLS: m.tls, PeerTLS: m.tls,

		TickTime: o.peerTimeout / syncLimit, InitLimit: 2 * syncLimit, SyncLimit: syncLimit,
		Grace:             o.peerTimeout,
		MinSessionTimeout: o.minSession, MaxSessionTimeout: o.maxSession,
		SweepInterval: time.Minute,
		Now:           c.Now,

		MaxFrameSize: o.maxFrameSize, FourLetterWords: []string{"*"},
		SuperDigest: o.superDigest, SASLUsers: o.saslUsers, RequireSASL: o.requireSASL,
		ExtendedTypes: true, EnforceQuota: o.enforceQuota, Reconfig: o.reconfig, ReadOnlyMode: o.readOnlyMode,

		Log: c.log.With("member", m.id),
	}
	config.WrapClient = func(conn net.Conn) net.Conn { return c.gate.wrap(conn, m.id) }
	hooks := &config.Hooks
	hooks.Step = func(step quorum.Step) bool { return c.reach(m, step) }
	hooks.Report = func(r quorum.Report) { c.record(m, r) }
	hooks.Changed = c.changes.notify
	hooks.BeforeSync = func(ctx context.Context) error { return c.beforeSync(ctx, m) }
	if o.readOnlyMode {
		config.Grace = 100 * time.Millisecond // read-only mode starts after it
	}
	if m.tls == nil {
		config.Client.Listener = m.port.lend()
	} else {
		config.Secure.Listener = m.port.lend()
	}
	if !config.Standalone {
		config.Peer.Listener = c.peers.listen(m.id)
	}
	return config
}

// halt stops a member's node, if it has one, and notes a fault that no control caused.
func (c *Cluster) halt(m *member, clean bool) {
	n := m.node.Load()
	if n == nil {
		return
	}
	if !clean {
		n.Kill()
	}
	err := n.Close()
	m.node.Store(nil)
	c.peers.setPaused(m.id, false)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, hold := range m.stepHolds {
		hold.holding = false
	}
	caused := errors.Is(err, errInjected)
	if err != nil && !caused {
		c.unexpected = append(c.unexpected, fmt.Errorf("member %d stopped: %w", m.id, err))
	}
}

// running returns a member's node, or says why it has none.
func (c *Cluster) running(id int) (*node.Node, error) {
	m, err := c.findOne(id)
	if err != nil {
		return nil, err
	}
	n := m.node.Load()
	if n == nil || n.State().Stopped {
		return nil, fmt.Errorf("member %d is not running", id)
	}
	return n, nil
}
