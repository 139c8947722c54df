package torture

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

func TestCheckerRejectsEachKindOfFault(t *testing.T) {
	type evidence struct {
		history  []operation
		replicas []replica
	}
	sound := func() evidence {
		final := replica{value: "b", stat: zk.Stat{Version: 2}, receipts: []string{"a-0000000000", "b-0000000001"}}
		return evidence{
			history: []operation{
				{isWrite: true, value: "a", ifVersion: anyVersion, outcome: done, version: 1, call: 1, reply: 2},
				{isWrite: true, value: "b", ifVersion: 1, outcome: unknown, call: 3, reply: 4},
				{value: "a", outcome: done, version: 1, call: 5, reply: 6},
				{isWrite: true, value: "c", ifVersion: 0, outcome: refused, call: 7, reply: 8},
				{isWrite: true, value: "d", ifVersion: anyVersion, outcome: unknown, call: 9, reply: 10},
			},
			replicas: []replica{final, final},
		}
	}
	require.NoError(t, check(sound().history, sound().replicas))

	for name, c := range map[string]struct {
		plant func(*evidence)
		want  string
	}{
		"stale read":      {func(e *evidence) { e.history[2].value, e.history[2].version = "", 0 }, "not linearizable"},
		"dirty read":      {func(e *evidence) { e.history[2].value = "d" }, "not linearizable"},
		"ignored version": {func(e *evidence) { e.history[1].ifVersion = 0 }, "not linearizable"},
		"wrong refusal":   {func(e *evidence) { e.history[3].ifVersion = anyVersion }, "not linearizable"},
		"half a multi":    {func(e *evidence) { e.replicas[0].value, e.replicas[1].value = "a", "a" }, "not linearizable"},
		"lost write":      {func(e *evidence) { e.history[4].outcome, e.history[4].version = done, 3 }, "was lost"},
		"false refusal":   {func(e *evidence) { e.history[1].outcome = refused }, "took effect"},
		"invented write":  {func(e *evidence) { e.history = e.history[:1] }, "nobody made"},
		"diverged member": {func(e *evidence) { e.replicas[1].stat.Mzxid++ }, "differ"},
	} {
		e := sound()
		c.plant(&e)
		require.ErrorContains(t, check(e.history, e.replicas), c.want, name)
	}
}

// A disk that forgets is a fault that no server can hide, so a real run must notice it.
func TestCheckerNoticesARolledBackDisk(t *testing.T) {
	t.Parallel()
	e := procs.Start(t, procs.Options{})
	m, backup := e.Members[0], filepath.Join(t.TempDir(), "backup")
	w := newWorkload(t, e)
	m.Kill()
	require.NoError(t, os.CopyFS(backup, os.DirFS(m.DataDir)))
	e.Start()

	w.start(e, 1)
	w.advance()
	w.stop()
	require.NoError(t, audit(t, e, w.history))

	m.Kill()
	require.NoError(t, os.RemoveAll(m.DataDir))
	require.NoError(t, os.Rename(backup, m.DataDir))
	e.Start()
	require.ErrorContains(t, audit(t, e, w.history), "an acknowledged write was lost")
}
