package member_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/internal/node"
)

// slowConn carries a kilobyte each way in the time that pace gives.
type slowConn struct {
	net.Conn
	pace *atomic.Int64
}

const kilobyte = 1000

func (c slowConn) wait(bytes int) { time.Sleep(time.Duration(c.pace.Load() * int64(bytes) / kilobyte)) }

func (c slowConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), kilobyte)])
	c.wait(n)
	return n, err
}

func (c slowConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = c.Conn.Write(p[written:min(len(p), written+kilobyte)])
		written += n
		c.wait(n)
	}
	return written, err
}

func TestABurstOverSlowLinksDeposesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pace atomic.Int64
		members := startEnsemble(t, 3, func(p *node.Plan) {
			dial := p.Member.Mesh.Dial
			p.Member.Mesh.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
				conn, err := dial(ctx, network, addr)
				return slowConn{conn, &pace}, err
			}
			p.Member.Replica.Quorum.FlightBytes, p.Member.Replica.MaxSessionTimeout = 100*kilobyte, time.Hour
		})
		members[0].create("/a", 0)
		var conns []*wiretest.Conn
		for i := range 6 {
			conn, _ := members[i%3].openSession(time.Hour)
			conns = append(conns, conn)
		}
		pace.Store(int64(100 * time.Millisecond)) // each write takes longer than syncLimit
		var writers sync.WaitGroup
		for _, conn := range conns {
			writers.Go(func() {
				conn.Expect(wire.OK, wiretest.SetData("/a", strings.Repeat("x", 60*kilobyte), wire.AnyVersion))
			})
		}
		writers.Wait()
		pace.Store(0)
		for _, m := range members {
			assert.True(t, m.State().Serving)
			require.EqualValues(t, 1, m.State().Quorum.Epochs.Current)
		}
	})
}

func TestASteadyInstallMayOutlastInitLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const initLimit = 10 * time.Second
		members := startEnsemble(t, 3, func(p *node.Plan) { p.Member.Replica.Quorum.WindowBytes = 1 })
		leader, behind := members[0], members[1]
		behind.Pause()
		time.Sleep(initLimit) // its links are dropped
		for i := range 12 {
			leader.create(fmt.Sprint("/", i), 256*kilobyte)
		}
		var snapshots, reads atomic.Int64
		behind.disk.SetHook(func(op vfs.Op, path string) error {
			switch {
			case !strings.Contains(path, "snap"):
			case op == vfs.OpCreate:
				snapshots.Add(1)
			case op == vfs.OpRead:
				reads.Add(1)
				time.Sleep(time.Second)
			}
			return nil
		})
		behind.Resume()
		for i := 0; i < 100 && (i < 2 || !behind.State().Serving); i++ {
			time.Sleep(time.Second)
			leader.create(fmt.Sprint("/meanwhile", i), 0)
		}
		require.EqualValues(t, 1, snapshots.Load(), "the sync started again")
		require.True(t, behind.State().Serving)
		require.Greater(t, time.Duration(reads.Load())*time.Second, 3*initLimit)
	})
}
