package quorum

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/zab"
)

// forge hands a member a message as if a peer had sent it in the present attempt.
func (c *cluster) forge(from, to *member, body zab.Body) {
	attempt := from.attempts
	if to.follower != nil {
		attempt = to.attempts
	}
	to.Receive(from.id, Message{Attempt: attempt, Body: body})
}

func TestAWrongMessageCostsOnlyItsLink(t *testing.T) {
	first, next := zab.MakeZxid(1, 1), zab.MakeZxid(1, 2)
	toLeader := []zab.Body{
		nil, zab.AckEpoch{}, zab.AckNewLeader{Epoch: 1}, zab.Ack{Last: next}, zab.Ack{},
		zab.AckProbe{Round: 1}, zab.Commit{Committed: first}, zab.Propose{},
	}
	toFollower := []zab.Body{
		nil, zab.LeaderInfo{Epoch: 2}, zab.Trunc{}, zab.SnapEnd{}, zab.Diff{}, zab.NewLeader{Epoch: 1},
		zab.UpToDate{Committed: first}, zab.Commit{Committed: next}, zab.Commit{}, zab.Ack{},
		zab.Propose{Entries: []Entry{{Zxid: next + 1, Prev: next}}},
		zab.Propose{Entries: []Entry{{Zxid: next, Prev: first, Kind: zab.KindMembership, Data: []byte{0xc1}}}},
	}
	for i, body := range append(toLeader, toFollower...) {
		t.Run(fmt.Sprintf("%d %T", i, body), func(t *testing.T) {
			c, m1, _, m3 := three(t)
			from, to := m1, m3
			if i >= len(toLeader) {
				from, to = m3, m1
			}
			c.forge(from, to, body)
			c.settle()
			require.Equal(t, []Disconnect{{Peer: from.id}}, effects[Disconnect](to))

			c.link(m1, m3)
			c.write("a")
			c.requireAgreement("a")
		})
	}
}

func TestWhatWasMeantForAnOldLinkSparesTheNew(t *testing.T) {
	c, m1, _, m3 := three(t)
	m3.Disconnect(1, "a test")
	c.link(m1, m3) // before the effects are taken
	c.settle()
	require.Empty(t, effects[Disconnect](m3))
	c.requireAgreement()
}

func TestALinkToNobodyIsIgnored(t *testing.T) {
	c, _, _, m3 := three(t)
	m3.LinkUp(Nobody)
	m3.Tell(3, []byte("a"))
	m3.LinkDown(Nobody)
	c.settle()
	require.Len(t, effects[Deliver](m3), 1)
}

func TestNewRefusesWhatItCannotTrust(t *testing.T) {
	one := Config{ID: 1, Members: voters(1)}
	for cause, try := range map[string]struct {
		cfg    Config
		stored Stored
	}{
		"the membership is empty":  {},
		"member 1 is listed twice": {cfg: Config{ID: 1, Members: voters(1, 2, 1)}},
		"decoding a membership":    {one, Stored{Membership: []byte{0xc1}}},
		"came after 0:0":           {one, Stored{Entries: []Entry{{Zxid: 2, Prev: 1}}}},
		"from the later entry 0:9": {one, Stored{Snapshot: 3, Membership: Membership{Version: 9}.Encode()}},
	} {
		_, err := New(try.cfg, try.stored)
		require.ErrorContains(t, err, cause)
	}
}

func TestASnapshotWithALaterMembershipIsRefused(t *testing.T) {
	c, m1, _, m3 := three(t)
	c.link(m1, m3)
	c.runUntil(func() bool { return m1.follower != nil && m1.follower.expect == expectSync })
	c.forge(m3, m1, zab.SnapBegin{Zxid: zab.MakeZxid(1, 5), Membership: Membership{Version: zab.MakeZxid(1, 9)}.Encode()})
	require.Nil(t, m1.follower)
}

func TestValidateReportsWhatNewLetsPass(t *testing.T) {
	sound := Config{ID: 1, Members: voters(2, 1), Ensemble: 7}
	require.NoError(t, sound.Validate())
	for cause, spoil := range map[string]func(*Config){
		"Ensemble is zero":        func(c *Config) { c.Ensemble = 0 },
		"the ID is Nobody":        func(c *Config) { c.ID = Nobody },
		"a member's ID is Nobody": func(c *Config) { c.Members = voters(1, Nobody) },
		"is an observer":          func(c *Config) { c.Members = []Member{{ID: 1, Observer: true}} },
		"must not be negative":    func(c *Config) { c.SyncTicks = -1 },
		"above SilenceTicks (20)": func(c *Config) { c.HeartbeatTicks = 21 },
	} {
		cfg := sound
		spoil(&cfg)
		require.ErrorContains(t, cfg.Validate(), cause)
		_, err := New(cfg, Stored{})
		require.NoError(t, err, cause)
	}
}

func TestAProposalThatIsNotLoggedSaysWhy(t *testing.T) {
	c, m1, _, m3 := three(t)
	_, err := m1.TryPropose([]byte("at a follower"))
	require.ErrorIs(t, err, ErrNotLeading)
	_, err = m1.TryProposeMembership(voters(1, 2, 3), nil)
	require.ErrorIs(t, err, ErrNotLeading)
	_, err = m3.TryProposeMembership(voters(1, 3, 1), nil)
	require.ErrorContains(t, err, "member 1 is listed twice")

	version, err := m3.TryProposeMembership(voters(1, 2, 3), nil)
	require.NoError(t, err)
	_, err = m3.TryProposeMembership(voters(2, 3), nil)
	require.ErrorContains(t, err, "not committed yet")
	zxid, err := m3.TryPropose([]byte("a"))
	require.NoError(t, err)
	c.settle()
	c.requireAgreement("a")
	require.Equal(t, version, m1.Status().Membership.Version)
	require.Equal(t, zxid, m1.Status().Committed)

	m3.Yield(1)
	_, err = m3.TryPropose([]byte("at a leader on its way out"))
	require.ErrorIs(t, err, ErrNotLeading)
}
