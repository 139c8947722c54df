package replica

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

const graceTicks = 4

// cluster runs replicas on memory disks in one goroutine. Nothing takes time
// unless a test holds it up.
type cluster struct {
	t       testing.TB
	now     time.Time
	members []*member // members[i] has id i+1
}

type member struct {
	c    *cluster
	id   zab.ID
	cfg  Config
	disk *vfs.Mem
	process
}

// process is what a crash takes away.
type process struct {
	*Replica
	store   *store.Store
	inbox   []letter
	writing quorum.Write
	failure error

	diskHeld, deaf bool
}

type letter struct {
	from    zab.ID
	message zab.Message
}

func listing(count int) (members []zab.Member) {
	for i := range count {
		members = append(members, zab.Member{ID: zab.ID(i + 1), Host: "localhost", PeerPort: 2888 + i, ElectionPort: 3888 + i})
	}
	return members
}

// running returns a cluster whose last member leads. One of size 1 is standalone.
func running(t testing.TB, size int, options ...func(*Config)) *cluster {
	c := &cluster{t: t, now: time.UnixMilli(1_700_000_000_000)}
	for _, listed := range listing(size) {
		cfg := Config{
			Quorum:            quorum.Config{ID: listed.ID, Members: listing(size)},
			Standalone:        size == 1,
			Rules:             tree.Rules{ExtendedTypes: true},
			MinSessionTimeout: time.Second, MaxSessionTimeout: time.Minute, SweepInterval: time.Minute,
			CheckpointBytes: 1 << 20, GraceTicks: graceTicks,
			Now:  func() time.Time { return c.now },
			Rand: rand.New(rand.NewPCG(1, uint64(listed.ID))),
		}
		for _, option := range options {
			option(&cfg)
		}
		c.members = append(c.members, &member{c: c, id: listed.ID, cfg: cfg, disk: vfs.NewMem()})
	}
	c.start(c.members...)
	return c
}

func three(t testing.TB, options ...func(*Config)) (c *cluster, m1, m2, leader *member) {
	c = running(t, 3, options...)
	return c, c.members[0], c.members[1], c.members[2]
}

func standalone(t testing.TB, options ...func(*Config)) *member {
	return running(t, 1, options...).members[0]
}

func reconfigurable(cfg *Config) { cfg.Quorum.Dynamic, cfg.Rules.ACL = true, acl.Rules{Skip: true} }

func (m *member) boot() {
	disk, recovered, err := store.Open(store.Options{FS: m.disk.Process(), DataDir: "/data"})
	require.NoError(m.c.t, err)
	m.store = disk
	m.Replica, err = New(m.cfg, recovered)
	require.NoError(m.c.t, err)
	for _, other := range m.c.members {
		if other != m && other.Replica != nil {
			m.LinkUp(other.id)
			other.LinkUp(m.id)
		}
	}
}

func (c *cluster) start(members ...*member) {
	for _, m := range members {
		m.boot()
	}
	c.settle()
}

func (c *cluster) crash(members ...*member) {
	for _, m := range members {
		m.disk.PowerCut(nil)
		m.process = process{}
		for _, other := range c.members {
			if other.Replica != nil {
				other.LinkDown(m.id)
			}
		}
	}
	c.settle()
}

// step gives each member one turn, and reports whether anything happened.
func (c *cluster) step() (busy bool) {
	for _, m := range c.members {
		if m.Replica != nil && m.failure == nil {
			busy = m.work() || busy
		}
	}
	return busy
}

func (c *cluster) settle() {
	for steps := 0; c.step(); steps++ {
		if steps == 100_000 {
			c.t.Fatal("the cluster never comes to rest")
		}
	}
}

func (c *cluster) runUntil(done func() bool) {
	c.t.Helper()
	for !done() {
		require.True(c.t, c.step(), "the cluster came to rest first")
	}
}

func (c *cluster) tick(count int) {
	for range count {
		for _, m := range c.members {
			if m.Replica != nil {
				m.Tick(c.now)
			}
		}
		c.settle()
	}
}

func (m *member) work() (busy bool) {
	if len(m.inbox) > 0 && !m.deaf {
		m.Receive(m.inbox[0].from, m.inbox[0].message)
		m.inbox, busy = m.inbox[1:], true
	}
	if m.writing != nil && !m.diskHeld {
		result, err := m.store.Perform(m.writing, func(quorum.Append) error { return nil })
		require.NoError(m.c.t, err)
		m.writing, busy = nil, true
		m.Written(result)
	}
	for m.failure == nil {
		effect, ok := m.Next()
		if !ok {
			return busy
		}
		busy = true
		m.carryOut(effect)
	}
	return busy
}

func (m *member) carryOut(effect Effect) {
	if s := effect.Stream; s != nil {
		for message, more := s.Next(); more; message, more = s.Next() {
			m.post(s.To, message)
		}
		s.Close()
	}
	if c := effect.Checkpoint; c != nil {
		size, err := m.store.Checkpoint(c.Zxid, c.Membership, func() (zab.Block, bool, error) {
			block, more := c.Next()
			return block, more, nil
		})
		require.NoError(m.c.t, err)
		m.Checkpointed(size)
	}
	switch e := effect.Quorum.(type) {
	case quorum.Send:
		m.post(e.To, e.Message)
	case quorum.Write:
		m.writing = e
	case quorum.Fail:
		m.failure = e.Err
	}
}

func (m *member) post(to zab.ID, message zab.Message) {
	if peer := m.c.members[to-1]; peer.Replica != nil {
		peer.inbox = append(peer.inbox, letter{m.id, message})
	}
}
