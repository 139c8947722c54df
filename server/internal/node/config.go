package node

import (
	"context"
	crand "crypto/rand"
	"crypto/tls"
	"log/slog"
	"math/rand/v2"
	"net"
	"time"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/conns"
	"github.com/zkd/zkd/server/internal/member"
	"github.com/zkd/zkd/server/internal/peer"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/server/internal/words"
)

// Config sets up a Node. It has no defaults and is not checked: package server
// does both, and documents the fields that it shares.
type Config struct {
	ID         zab.ID
	Members    []zab.Member // this one included
	Standalone bool
	MinVoters  int

	FS              vfs.FS
	DataDir, LogDir string
	NoSync          bool
	SnapshotsKept   int
	CheckpointBytes int64
	WindowBytes     int // zero for quorum's default
	AskEveryVoter   bool

	Client, Secure, Peer member.Port
	Listen               func(addr string) (net.Listener, error)
	Dial                 func(ctx context.Context, network, addr string) (net.Conn, error)
	ClientTLS, PeerTLS   *tls.Config
	SkipPeerHostCheck    bool

	TickTime                             time.Duration
	InitLimit, SyncLimit                 int
	Grace                                time.Duration // see replica.Config.GraceTicks
	MinSessionTimeout, MaxSessionTimeout time.Duration
	SweepInterval                        time.Duration
	Now                                  func() time.Time // the session clock

	MaxConnsPerAddr, MaxConns int
	MaxFrameSize              int
	FourLetterWords           []string

	SuperDigest                 string
	SkipACL                     bool
	SASLUsers                   map[string]string
	RequireSASL                 bool
	ExtendedTypes, EnforceQuota bool
	Reconfig, ReadOnlyMode      bool

	Log        *slog.Logger
	Hooks      member.Hooks
	WrapClient func(net.Conn) net.Conn
}

// tick is the period of the peer clock. It is finer than TickTime, since
// sessions are renewed and expired once a tick.
func (c *Config) tick() time.Duration {
	return min(max(min(c.TickTime, c.MinSessionTimeout)/4, time.Millisecond), 50*time.Millisecond)
}

func (c *Config) ticks(d time.Duration) int { return max(1, int(d/c.tick())) }

func (c *Config) silence() time.Duration { return time.Duration(c.SyncLimit) * c.TickTime }

func (c *Config) replica() replica.Config {
	var seed [32]byte
	_, _ = crand.Read(seed[:]) // it never fails
	heartbeat := c.ticks(c.TickTime / 2)
	return replica.Config{
		Quorum: quorum.Config{
			ID:             c.ID,
			Members:        c.Members,
			Dynamic:        c.Reconfig,
			MembersOnly:    c.PeerTLS != nil,
			AskEveryVoter:  c.AskEveryVoter,
			HeartbeatTicks: heartbeat,
			SilenceTicks:   max(c.ticks(c.silence()), 2*heartbeat),
			SyncTicks:      c.ticks(time.Duration(c.InitLimit) * c.TickTime),
			WindowBytes:    c.WindowBytes,
		},
		Standalone: c.Standalone,
		MinVoters:  c.MinVoters,
		Rules: tree.Rules{
			ACL:           acl.Rules{SuperDigest: c.SuperDigest, Skip: c.SkipACL, SASL: c.SASLUsers != nil, X509: c.ClientTLS != nil},
			ExtendedTypes: c.ExtendedTypes,
			EnforceQuota:  c.EnforceQuota,
		},
		MinSessionTimeout: c.MinSessionTimeout,
		MaxSessionTimeout: c.MaxSessionTimeout,
		SweepInterval:     c.SweepInterval,
		CheckpointBytes:   c.CheckpointBytes,
		GraceTicks:        c.ticks(c.Grace),
		ReadOnly:          c.ReadOnlyMode,
		SASLUsers:         c.SASLUsers,
		RequireSASL:       c.RequireSASL,
		Now:               c.Now,
		Rand:              rand.New(rand.NewChaCha8(seed)),
	}
}

func (c *Config) plan() Plan {
	return Plan{
		Member: member.Config{
			Replica: c.replica(),
			Store:   store.Options{FS: c.FS, DataDir: c.DataDir, LogDir: c.LogDir, KeepSnapshots: c.SnapshotsKept, NoSync: c.NoSync},
			Mesh:    peer.Config{Dial: c.Dial, TLS: c.PeerTLS, SkipHostCheck: c.SkipPeerHostCheck, AdmitStrangers: c.Reconfig, Timeout: min(c.silence(), conns.HandshakeTimeout)},
			Tick:    c.tick(), Client: c.Client, Secure: c.Secure, Peer: c.Peer, Listen: c.Listen, Log: c.Log, Hooks: c.Hooks,
		},
		Conns: conns.Config{TLS: c.ClientTLS, MaxConns: c.MaxConns, MaxConnsPerAddr: c.MaxConnsPerAddr, MaxFrameSize: c.MaxFrameSize, Wrap: c.WrapClient},
		Words: words.Config{Allowed: c.FourLetterWords, TickTime: c.TickTime, InitLimit: c.InitLimit, SyncLimit: c.SyncLimit, MaxConnsPerAddr: c.MaxConnsPerAddr},
	}
}

// Start runs a node. It closes the listeners in c if it fails.
func Start(c Config) (*Node, error) { return c.plan().Start() }
