package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

func reconfig(q wire.ReconfigRequest) wire.Part { return wire.Part{Op: wire.OpReconfig, Body: q} }

func (c *client) configText() string {
	c.send(get(tree.ConfigPath))
	return dataOf(c.reply())
}

func TestReconfigIsJudgedInApachesOrder(t *testing.T) {
	_, m1, _, _ := three(t, func(cfg *Config) { cfg.Quorum.Dynamic = true })
	c := m1.connect()
	for want, q := range map[wire.Code]wire.ReconfigRequest{
		wire.BadVersion:        {Joining: []byte("nonsense"), ConfigID: 7},
		wire.MarshallingError:  {Leaving: []byte("x"), ConfigID: -1},
		wire.BadArguments:      {Leaving: []byte("1,2,3"), ConfigID: -1},
		wire.NewConfigNoQuorum: {NewMembers: []byte("server.8=h:1:2,server.9=h:3:4"), ConfigID: -1},
		wire.NoAuth:            {Leaving: []byte("2"), ConfigID: -1},
	} {
		require.Equal(t, want, c.do(reconfig(q)))
	}
	require.Equal(t, wire.ReconfigDisabled, standalone(t).connect().do(reconfig(wire.ReconfigRequest{})))
	require.Equal(t, wire.Unimplemented, standalone(t, reconfigurable).connect().do(reconfig(wire.ReconfigRequest{})))
}

func TestALeaderAnswersItsOwnRemoval(t *testing.T) {
	_, m1, m2, leader := three(t, reconfigurable)
	require.Equal(t, wire.OK, leader.connect().do(reconfig(wire.ReconfigRequest{Leaving: []byte("3"), ConfigID: -1})))
	require.Equal(t, m2.id, m1.Status().Quorum.Leader)
	require.NotContains(t, m1.connect().configText(), "server.3")
}

func TestAStandaloneServerIsBoundByNoMembership(t *testing.T) {
	m := standalone(t, reconfigurable)
	m.connect().do(create("/a"))
	m.c.crash(m)
	m.cfg.Standalone, m.cfg.Quorum.ID, m.cfg.Quorum.Members = false, 5, []zab.Member{{ID: 5, Host: "grown"}}
	m.c.start(m)
	c := m.connect()
	require.Equal(t, wire.OK, c.do(get("/a")))
	require.Contains(t, c.configText(), "server.5=grown")
}

func TestAMembersDataServesStandalone(t *testing.T) {
	for _, dynamic := range []bool{false, true} {
		c, m1, m2, leader := three(t, func(cfg *Config) { cfg.Quorum.Dynamic = dynamic })
		m1.connect().do(create("/a"))
		c.crash(m1, m2, leader)
		m1.cfg.Standalone, m1.cfg.Quorum.Members = true, listing(1)
		c.start(m1)
		client := m1.connect()
		require.Equal(t, wire.OK, client.do(set("/a", "second")))
		require.Empty(t, client.configText())
	}
}

// While a SNAP is being installed, the node has its membership and the tree does not.
func TestNoCheckpointCarriesALaterMembership(t *testing.T) {
	c, m1, _, leader := three(t, reconfigurable, func(cfg *Config) { cfg.Quorum.WindowBytes = 1 })
	m1.connect().do(create("/a"))
	c.tick(2)
	c.crash(m1)
	require.Equal(t, wire.OK, leader.Reconfigure(listing(3)))
	c.settle()

	m1.boot()
	version := leader.Status().Quorum.Membership.Version
	c.runUntil(func() bool { return m1.Status().Quorum.Membership.Version == version })
	m1.diskHeld = true
	m1.RequestCheckpoint()
	c.settle()
	require.Less(t, m1.Status().Applied, version)
	c.crash(m1)
	c.start(m1)
	require.Equal(t, wire.OK, m1.connect().do(get("/a")))
}
