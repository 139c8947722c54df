package member_test

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server"
	"github.com/zkd/zkd/server/internal/node"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
)

const dataDir = "/data"

// running is a node on a disk and a network in memory, for use in a synctest bubble.
type running struct {
	*node.Node
	t       *testing.T
	disk    *vfs.Mem
	network *memnet.Network
}

// startEnsemble returns members that serve, the leader first.
func startEnsemble(t *testing.T, size int, options ...func(*node.Plan)) []running {
	t.Helper()
	network := &memnet.Network{}
	var list []server.Member
	for i := range size {
		list = append(list, server.Member{ID: int64(i + 1), Host: "127.0.0.1", PeerPort: 2881 + i})
	}
	var members []running
	for _, self := range list {
		plan, err := node.Config[server.Member]{
			ID: self.ID, Members: list, DisableStandalone: true, Reconfig: true,
			DataDir: dataDir, DialPeer: network.DialContext, TickTime: time.Second,
			Logger: slog.New(slog.NewTextHandler(t.Output(), nil)).With("id", self.ID),
		}.Plan()
		require.NoError(t, err)
		disk := vfs.NewMem()
		plan.Member.Store.FS, plan.Member.Listen, plan.Member.Replica.CheckpointBytes = disk, network.Listen, 1<<30
		for _, option := range options {
			option(&plan)
		}
		n, err := plan.Start()
		require.NoError(t, err)
		t.Cleanup(func() { _ = n.Close() }) // some are meant to end in an error
		members = append(members, running{n, t, disk, network})
	}
	time.Sleep(time.Second)
	synctest.Wait()
	for i, m := range members {
		require.True(t, m.State().Serving)
		if m.State().Mode == "leader" {
			members[0], members[i] = m, members[0]
		}
	}
	return members
}

// create has a leader propose a node, and lets all that follows from it happen.
func (m running) create(path string, size int) {
	m.t.Helper()
	code := wire.SystemError
	m.Do(func(r *replica.Replica) {
		code = r.Write(wire.OpCreate, wire.CreateRequest{Path: path, Data: make([]byte, size), ACL: wire.OpenACL()}.Append(nil))
	})
	require.Equal(m.t, wire.OK, code)
	synctest.Wait()
}

// stored returns what the member's next start would find.
func (m running) stored() store.Recovered {
	m.t.Helper()
	found, err := store.Inspect(store.Options{FS: m.disk, DataDir: dataDir})
	require.NoError(m.t, err)
	return found
}

func (m running) hasEnded() bool {
	synctest.Wait()
	select {
	case <-m.Done():
		return true
	default:
		return false
	}
}
