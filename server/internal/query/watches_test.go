package query_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
)

func TestWhatEachWatchSees(t *testing.T) {
	changes := []wire.Part{
		Mkdir("/p"), SetData("/p", "x", -1), Mkdir("/p/c"), SetData("/p/c", "x", -1),
		Multi(Mkdir("/p/c/d"), Delete("/p/c/d", -1)), SetACL("/p", -1, World(1)), Delete("/p/c", -1), Delete("/p", -1), Mkdir("/pp"),
	}
	for _, c := range []struct {
		watch wire.Part
		want  []string
	}{
		{Watch(wire.OpExists, "/p"), []string{"1 created /p", "2 dataChanged /p", "8 deleted /p"}},
		{Watch(wire.OpGetData, "/p"), []string{"2 dataChanged /p", "8 deleted /p"}},
		{Watch(wire.OpGetChildren, "/p"), []string{"3 childrenChanged /p", "7 childrenChanged /p", "8 deleted /p"}},
		{AddWatch("/p", wire.WatchPersistent), []string{"1 created /p", "2 dataChanged /p", "3 childrenChanged /p", "7 childrenChanged /p", "8 deleted /p"}},
		{AddWatch("/p", wire.WatchRecursive), []string{
			"1 created /p", "2 dataChanged /p", "3 created /p/c", "4 dataChanged /p/c",
			"5 created /p/c/d", "5 deleted /p/c/d", "7 deleted /p/c", "8 deleted /p",
		}},
	} {
		m := newMember(t)
		for _, change := range changes {
			m.ask(c.watch)
			m.write(change)
		}
		assert.Equal(t, c.want, m.events, "%v %+v", c.watch.Op, c.watch.Body)
	}
}

func watchEveryWay(m *member, path string) {
	for _, q := range []wire.Part{Watch(wire.OpGetData, path), Watch(wire.OpGetChildren, path), AddWatch(path, 0), AddWatch(path, 1)} {
		m.body(q)
	}
}

func TestManyWatchesGiveOneEvent(t *testing.T) {
	m := newMember(t, Mkdir("/a"))
	watchEveryWay(m, "/a")
	watchEveryWay(m, "/")
	m.write(Delete("/a", -1))
	require.Equal(t, []string{"2 deleted /a", "2 childrenChanged /"}, m.events)
	require.Equal(t, 5, m.Watches.Count())
}

func TestEachWatcherTypeMeansOneKind(t *testing.T) {
	types := []wire.WatcherType{wire.WatcherChildren, wire.WatcherData, wire.WatcherPersistent, wire.WatcherRecursive}
	for _, removed := range types {
		m := newMember(t)
		watchEveryWay(m, "/")
		m.body(RemoveWatches("/", removed))
		for _, checked := range types {
			assert.Equal(t, checked == removed, m.code(CheckWatches("/", checked)) == wire.NoWatcher)
		}
		require.Equal(t, wire.NoWatcher, m.code(CheckWatches("/zookeeper", wire.WatcherAny)))
		check := CheckWatches("/", wire.WatcherAny)
		_, code := m.Answer(nil, &client{}, check.Op, check.Body.Append(nil))
		require.Equal(t, wire.NoWatcher, code, "another connection's watches do not count")

		m.body(RemoveWatches("/", wire.WatcherAny))
		require.Zero(t, m.Watches.Count())
		require.Empty(t, m.events)
	}
}

func TestEventsNeedReadOnTheirOwnNode(t *testing.T) {
	m := newMember(t)
	m.ask(Watch(wire.OpExists, "/shut"))
	m.body(Watch(wire.OpGetChildren, "/"))
	m.write(Mkdir("/shut", World(wire.PermWrite)))
	require.Zero(t, m.Watches.Count(), "a withheld event uses its watch up")
	m.body(AddWatch("/shut", wire.WatchRecursive))
	m.write(Mkdir("/shut/open"), SetData("/shut", "", -1))
	require.Equal(t, []string{"1 childrenChanged /", "2 created /shut/open"}, m.events)
}

func TestSetWatchesCatchesUp(t *testing.T) {
	m := newMember(t, Mkdir("/changed"), Mkdir("/same"), Mkdir("/changed/c"), SetData("/changed", "", -1))
	paths := []string{"/same", "/gone", "/changed"}
	m.body(wire.Part{Op: wire.OpSetWatches2, Body: wire.SetWatches2Request{
		Zxid: 2, Data: paths, Exist: paths[:2], Child: paths, Persistent: paths[2:], Recursive: paths[1:],
	}})
	require.Equal(t, []string{
		"-1 deleted /gone", "-1 dataChanged /changed", "-1 created /same", "-1 deleted /gone", "-1 childrenChanged /changed",
	}, m.events)
	for _, armed := range []wire.Part{
		RemoveWatches("/same", wire.WatcherData), RemoveWatches("/gone", wire.WatcherData), RemoveWatches("/same", wire.WatcherChildren),
		RemoveWatches("/changed", wire.WatcherPersistent), RemoveWatches("/gone", wire.WatcherRecursive), RemoveWatches("/changed", wire.WatcherRecursive),
	} {
		m.body(armed)
	}
	require.Zero(t, m.Watches.Count())
}
