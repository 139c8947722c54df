package zktest_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestAFailingDiskStopsItsMemberBeforeAnyReply(t *testing.T) {
	for want, inject := range map[string]func(*zktest.Ensemble, int) *zktest.Fault{
		"input/output error": (*zktest.Ensemble).FailFsync, "no space left": (*zktest.Ensemble).FillDisk,
	} {
		t.Run(want, func(t *testing.T) {
			e := zktest.Start(t)
			client := open(t, e, 1)
			client.create("/kept", wire.ModePersistent)
			fault := inject(e, 1)
			client.Send(wiretest.Mkdir("/refused"))
			e.Await(fault)
			client.RequireClosed()
			require.ErrorContains(t, e.Status(1).Err, want)

			e.Release(fault)
			e.PowerCut(1)
			e.Restart(1)
			require.Equal(t, zktest.Tree{"/kept": ""}, e.Dump())
		})
	}
}

func TestOnlyAPowerCutLosesWhatWasNotFsynced(t *testing.T) {
	for _, cut := range []bool{false, true} {
		e := zktest.Start(t)
		client := open(t, e, 1)
		fsync := e.HoldFsync(1)
		client.Send(wiretest.Mkdir("/a"))
		e.Await(fsync)
		e.Crash(1)
		client.RequireClosed()
		if cut {
			e.PowerCut(1)
		}
		e.Release(fsync)
		e.Restart(1)
		_, found := e.Dump()["/a"]
		require.Equal(t, !cut, found)
	}
}

func TestAQuorumCommitsWithoutASlowFollower(t *testing.T) {
	e := trio(t)
	fsync := e.HoldFsync(3)
	e.Seed(zktest.Tree{"/a": "1"})
	e.Await(fsync)
	require.Empty(t, e.DumpMember(3))
	e.Release(fsync)
	require.Equal(t, zktest.Tree{"/a": "1"}, e.DumpMember(3))
}

func TestALostLogIsRecoveredFromTheLeader(t *testing.T) {
	for name, lose := range map[string]func(*zktest.Ensemble){
		"damaged": func(e *zktest.Ensemble) { e.DamageLog(2) },
		"wiped":   func(e *zktest.Ensemble) { e.Wipe(2) },
	} {
		t.Run(name, func(t *testing.T) {
			e := trio(t)
			data := zktest.Tree{"/a": "1"}
			e.Seed(data)
			e.Stop(2)
			lose(e)
			before := len(e.Trace())
			e.Restart(2)
			require.True(t, slices.ContainsFunc(e.Trace()[before:], func(event zktest.Event) bool { return event.What == "quarantine left" }))
			e.PowerCut(1, 2, 3)
			require.Equal(t, data, e.Disk(2).Tree)
		})
	}
}

func TestADamagedMemberMakesNoQuorumWithOneThatLags(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork())
		e.Stop(3)
		data := zktest.Tree{"/a": "1"}
		e.Seed(data)
		e.Stop(1, 2)
		e.DamageLog(2)
		e.Restart(2, 3)
		idle()
		require.Equal(t, make([]string, 3), modes(e))
		require.True(t, e.Status(2).Quarantined)
		require.Contains(t, e.Status(2).Waiting, "a file named initialize")

		e.Restart(1)
		require.Equal(t, data, e.DumpMember(2))
	})
}

func TestADamagedStandaloneServerRefusesToStart(t *testing.T) {
	e := zktest.Start(t, zktest.Dir(t.TempDir()))
	e.Seed(zktest.Tree{"/a": "1"})
	require.ErrorContains(t, e.Cluster.DamageLog(1), "stop it first")
	e.Stop(1)
	e.DamageLog(1)
	require.ErrorContains(t, e.Cluster.Restart(1), "log.")
	require.False(t, dial(t, e, 1).handshake(wire.ConnectRequest{}))
}
