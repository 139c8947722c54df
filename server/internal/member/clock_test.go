package member_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/internal/node"
	"github.com/zkd/zkd/server/internal/replica"
)

const tick = 50 * time.Millisecond

func (m running) openSession(timeout time.Duration) (*wiretest.Conn, int64) {
	addr, _, _ := m.Addrs()
	socket, err := m.network.DialContext(m.t.Context(), "tcp", addr.String())
	require.NoError(m.t, err)
	conn := wiretest.Wrap(m.t, socket)
	welcome, ok := conn.Handshake(wire.ConnectRequest{TimeoutMs: int32(timeout.Milliseconds())})
	require.True(m.t, ok)
	return conn, welcome.Session
}

func (m running) leases(session int64) (live bool) {
	synctest.Wait()
	m.Inspect(func(r *replica.Replica) { _, live = r.Lease(session) })
	return live
}

func TestAnIdleMemberWakesOnlyForHeartbeats(t *testing.T) {
	for size, most := range map[int]int64{1: 2, 3: 3*(1+2)*61 + 12} { // each sends one a second and gets two, and a follower six digests
		synctest.Test(t, func(t *testing.T) {
			var inputs atomic.Int64
			members := startEnsemble(t, size, func(p *node.Plan) { p.Member.Hooks.Changed = func() { inputs.Add(1) } })
			time.Sleep(time.Minute)
			inputs.Store(0)
			time.Sleep(time.Minute)
			require.LessOrEqual(t, inputs.Load(), most, "wake-ups")
			require.EqualValues(t, 1, members[0].State().Quorum.Epochs.Current)
		})
	}
}

func TestSleepDoesNotMoveAnExpiry(t *testing.T) {
	for _, size := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			const timeout = 10 * time.Second
			members := startEnsemble(t, size)
			conn, session := members[size-1].openSession(timeout)
			time.Sleep(timeout*2/3 + time.Millisecond)
			conn.Expect(wire.OK, wiretest.Read(wire.OpExists, "/"))
			time.Sleep(timeout - time.Millisecond)
			require.True(t, members[0].leases(session), "it expires early")
			time.Sleep(2 * tick)
			require.False(t, members[0].leases(session), "it expires late")
		})
	}
}

func TestAStallIsHeldAgainstNoSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = 2 * time.Second
		members := startEnsemble(t, 3)
		leader := members[0]
		// It is silent, or else its fate would hang on whether its pings were read before the tick.
		_, session := members[1].openSession(timeout)
		time.Sleep(timeout / 2)
		leader.Pause()
		time.Sleep(timeout + timeout/2)
		leader.Resume()
		time.Sleep(timeout/4 - tick)
		require.True(t, leader.leases(session), "the stall counts as silence")
		time.Sleep(timeout / 2)
		require.False(t, leader.leases(session))
		require.EqualValues(t, 1, leader.State().Quorum.Epochs.Current)
	})
}

func TestAStallInsideATickIsHeldAgainstNoSession(t *testing.T) {
	for reading := range int32(6) { // of the session clock, before which the member stands still
		synctest.Test(t, func(t *testing.T) {
			const timeout = 2 * time.Second
			var readingsLeft atomic.Int32
			resumed := make(chan struct{})
			m := startEnsemble(t, 1, func(p *node.Plan) {
				p.Member.Replica.Now = func() time.Time {
					if readingsLeft.Add(-1) == 0 {
						time.Sleep(2 * timeout)
						close(resumed)
					}
					return time.Now()
				}
			})[0]
			_, session := m.openSession(timeout)
			time.Sleep(timeout / 8)
			readingsLeft.Store(reading + 1)
			<-resumed
			time.Sleep(tick)
			require.True(t, m.leases(session), "the stall before reading %d counts as silence", reading)
			time.Sleep(timeout)
			require.False(t, m.leases(session))
		})
	}
}
