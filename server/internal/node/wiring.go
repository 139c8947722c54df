package server

import (
	"cmp"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/member"
	"github.com/zkd/zkd/server/internal/node"
)

// forNode translates a valid Config whose defaults are filled in.
func (c Config) forNode() node.Config {
	n := node.Config{
		ID:         zab.ID(c.ID),
		Standalone: c.standalone(),
		MinVoters:  2,

		FS:              vfs.OS{},
		DataDir:         c.DataDir,
		LogDir:          c.LogDir,
		NoSync:          c.NoSync,
		SnapshotsKept:   c.SnapshotsKept,
		CheckpointBytes: 4 << 20,
		AskEveryVoter:   c.DisableAutoCreate,

		Listen:            func(addr string) (net.Listener, error) { return net.Listen("tcp", addr) },
		Dial:              c.DialPeer,
		ClientTLS:         c.ClientTLS,
		PeerTLS:           c.PeerTLS,
		SkipPeerHostCheck: c.SkipPeerHostCheck,

		TickTime:          c.TickTime,
		InitLimit:         c.InitLimit,
		SyncLimit:         c.SyncLimit,
		Grace:             time.Second,
		MinSessionTimeout: c.MinSessionTimeout,
		MaxSessionTimeout: c.MaxSessionTimeout,
		SweepInterval:     c.ContainerCheckInterval,
		Now:               time.Now,

		MaxConnsPerAddr: c.MaxConnsPerAddr,
		MaxConns:        c.MaxConns,
		MaxFrameSize:    c.MaxFrameSize,
		FourLetterWords: slices.Clone(c.FourLetterWords),

		SuperDigest:   c.SuperDigest,
		SkipACL:       c.SkipACL,
		SASLUsers:     maps.Clone(c.SASLUsers),
		RequireSASL:   c.RequireSASL,
		ExtendedTypes: c.ExtendedTypes,
		EnforceQuota:  c.EnforceQuota,
		Reconfig:      c.Reconfig,
		ReadOnlyMode:  c.ReadOnlyMode,

		Log: cmp.Or(c.Logger, slog.New(slog.DiscardHandler)),
	}
	if c.DisableStandalone {
		n.MinVoters = 1
	}
	if c.InMemory {
		n.FS, n.DataDir, n.LogDir = vfs.NewMem(), "/memory", "/memory"
	}
	if c.DialPeer == nil {
		n.Dial = new(net.Dialer).DialContext
	}
	c.place(&n)
	return n
}

// place fills in the members and the ports.
func (c Config) place(n *node.Config) {
	self := Member{ID: c.ID}
	for _, m := range c.Members {
		n.Members = append(n.Members, m.internal())
		if m.ID == c.ID || n.Standalone {
			self = m
		}
	}
	n.Client = member.Port{Addr: cmp.Or(c.ClientAddr, self.ClientAddr), Listener: c.ClientListener}
	n.Secure = member.Port{Addr: c.SecureClientAddr, Listener: c.SecureClientListener}
	if n.Client.Addr == "" && c.ClientTLS == nil {
		n.Client.Addr = "127.0.0.1:0"
	}
	if n.Standalone {
		n.Members = []zab.Member{{ID: n.ID}}
		return
	}
	n.Peer = member.Port{Addr: cmp.Or(c.PeerAddr, net.JoinHostPort(self.Host, strconv.Itoa(self.PeerPort))), Listener: c.PeerListener}
}

func (m Member) internal() zab.Member {
	return zab.Member{ID: zab.ID(m.ID), Host: m.Host, PeerPort: m.PeerPort, ElectionPort: m.ElectionPort, ClientAddr: m.ClientAddr, Observer: m.Observer}
}

func publicMember(m zab.Member) Member {
	return Member{ID: int64(m.ID), Host: m.Host, PeerPort: m.PeerPort, ElectionPort: m.ElectionPort, ClientAddr: m.ClientAddr, Observer: m.Observer}
}
