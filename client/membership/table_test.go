package membership_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/membership"
	"github.com/zkd/zkd/internal/wire"
)

func longAgo() time.Time { return time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC) }

func cutoff() time.Time { return longAgo().AddDate(1, 0, 0) }

// row returns the nth row, in the order of their names.
func row(n int, status membership.Status) membership.Row {
	endpoint := netip.AddrPortFrom(netip.MustParseAddr("192.0.2.1"), uint16(11000+n))
	return membership.Row{
		Address: membership.Address{Endpoint: endpoint, Generation: 7},
		Status:  status, Name: "silo", Host: "host", StartTime: longAgo(),
	}
}

func rowPath(n int) string { return "/cluster/" + row(n, "").Address.String() }

func heartbeatPath(n int) string { return rowPath(n) + "/IAmAlive" }

// fixture is one table, with a handle behind a proxy and another that is undisturbed.
type fixture struct {
	*ct.Env
	t            *testing.T
	client       *ct.Client
	proxy        *ct.Proxy
	table, other *membership.Table
}

func open(t *testing.T, c *client.Client) *membership.Table {
	t.Helper()
	table, err := membership.New(c, "cluster")
	require.NoError(t, err)
	return table
}

func withTable(t *testing.T, rows int, status membership.Status, test func(*testing.T, *fixture)) {
	t.Helper()
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		f := &fixture{e, t, c, c.Proxy, open(t, c.Client), open(t, e.Admin)}
		require.NoError(t, f.other.Initialize(e.Ctx))
		for n := range rows {
			require.NoError(t, f.other.Insert(e.Ctx, row(n+1, status), int32(n)))
		}
		test(t, f)
	})
}

func (f *fixture) version() int32 { return f.Stat("/cluster").Version }

// rewrite may be called from a proxy's hook.
func (f *fixture) rewrite(n int, status membership.Status) {
	assert.NoError(f.t, f.other.Update(f.Ctx, row(n, status), f.Stat(rowPath(n)).Version, f.version()))
}

func (f *fixture) beat(n int, at time.Time) {
	assert.NoError(f.t, f.other.Heartbeat(f.Ctx, row(n, "").Address, at))
}

func TestConditionalWrites(t *testing.T) {
	withTable(t, 1, membership.Joining, func(t *testing.T, f *fixture) {
		require.NoError(t, f.table.Initialize(f.Ctx))
		for name, err := range map[string]error{
			"insert at an old version": f.table.Insert(f.Ctx, row(2, membership.Active), 0),
			"insert an existing row":   f.table.Insert(f.Ctx, row(1, membership.Active), 1),
			"update at an old version": f.table.Update(f.Ctx, row(1, membership.Active), 0, 0),
			"update at a wrong etag":   f.table.Update(f.Ctx, row(1, membership.Active), 1, 1),
			"update a missing row":     f.table.Update(f.Ctx, row(2, membership.Active), 0, 1),
		} {
			assert.ErrorIs(t, err, membership.ErrConflict, name)
		}
		for name, err := range map[string]error{
			"any version": f.table.Update(f.Ctx, row(1, membership.Active), 0, client.AnyVersion),
			"no address":  f.table.Insert(f.Ctx, membership.Row{Status: membership.Active}, 1),
			"bad status":  f.table.Insert(f.Ctx, row(2, "Resting"), 1),
		} {
			assert.ErrorIs(t, err, client.ErrNotSent, name)
		}

		f.proxy.After(ct.On(wire.OpSetData, heartbeatPath(1)), 1, ct.Cut)
		require.NoError(t, f.table.Heartbeat(f.Ctx, row(1, "").Address, cutoff()))
		require.ErrorIs(t, f.table.Heartbeat(f.Ctx, row(2, "").Address, cutoff()), client.ErrNoNode)
		suspected := row(1, membership.Active)
		suspected.Votes = []membership.Vote{{Voter: row(2, "").Address, Time: cutoff()}}
		require.NoError(t, f.table.Update(f.Ctx, suspected, 0, 1), "a heartbeat moves neither version")
		got, err := f.table.ReadAll(f.Ctx)
		require.NoError(t, err)
		assert.Equal(t, membership.Snapshot{Version: 2, Entries: []membership.Entry{{Row: suspected, ETag: 1, Heartbeat: cutoff()}}}, got)

		f.Put("/cluster2", "")
		require.NoError(t, f.table.Delete(f.Ctx))
		assert.NotZero(t, f.Stat("/cluster2"))
		err = f.table.Update(f.Ctx, suspected, 1, 2)
		require.ErrorIs(t, err, client.ErrNoNode)
		require.NotErrorIs(t, err, membership.ErrConflict)
	})
}

// Orleans replayed such a write, which then reported its own commit as a conflict.
func TestLostWriteIsUnknownAndNeverAConflict(t *testing.T) {
	writes := map[string]func(*fixture) error{
		"insert": func(f *fixture) error { return f.table.Insert(f.Ctx, row(2, membership.Active), 1) },
		"update": func(f *fixture) error { return f.table.Update(f.Ctx, row(1, membership.Dead), 0, 1) },
	}
	for name, write := range writes {
		for lost, wantVersion := range map[string]int32{"request": 1, "reply": 2} {
			t.Run(name+" "+lost, func(t *testing.T) {
				withTable(t, 1, membership.Active, func(t *testing.T, f *fixture) {
					multi, when := ct.On(wire.OpMulti, "/cluster"), f.proxy.After
					if lost == "request" {
						when = f.proxy.Before
					}
					when(multi, 1, ct.Cut)
					err := write(f)
					require.ErrorIs(t, err, client.ErrUnknownOutcome)
					require.ErrorIs(t, err, client.ErrConnectionLost)
					require.NotErrorIs(t, err, membership.ErrConflict)

					require.NoError(t, f.client.Sync(f.Ctx))
					f.Linger()
					assert.Len(t, f.proxy.Matching(multi), 1)
					assert.Equal(t, wantVersion, f.version())
				})
			})
		}
	}
}

func TestGateways(t *testing.T) {
	withTable(t, 1, membership.Active, func(t *testing.T, f *fixture) {
		gateway, dead := row(2, membership.Active), row(3, membership.Dead)
		gateway.ProxyPort, dead.ProxyPort = 30000, 30001
		require.NoError(t, f.table.Insert(f.Ctx, gateway, 1))
		require.NoError(t, f.table.Insert(f.Ctx, dead, 2))
		got, err := f.table.Gateways(f.Ctx)
		require.NoError(t, err)
		assert.Equal(t, []string{"gwy.tcp://192.0.2.1:30000/7"}, got)

		f.Put(rowPath(3), "junk")
		got, err = f.table.Gateways(f.Ctx)
		require.ErrorIs(t, err, membership.ErrCorrupt)
		assert.Nil(t, got)
	})
}

func TestAddressText(t *testing.T) {
	for _, text := range []string{"192.0.2.1:11111@0", "[2001:db8::1]:1@-5"} {
		address, err := membership.ParseAddress(text)
		require.NoError(t, err)
		assert.Equal(t, text, address.String())
	}
	for _, text := range []string{"", "192.0.2.1:1", "host:1@1", "192.0.2.1:1@x"} {
		_, err := membership.ParseAddress(text)
		assert.ErrorContains(t, err, "is not ip:port@generation")
	}
}
