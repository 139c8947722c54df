//go:build compat

package compat

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// shell is a running zkCli.sh.
type shell struct {
	*procs.Process
	t *testing.T
}

func openShell(t *testing.T, addr string) shell {
	t.Helper()
	s := shell{procs.Launch(t, "zkCli.sh", procs.ZkCli(t, addr, "-timeout", "120000")), t}
	s.WaitOutput("state:SyncConnected")
	return s
}

func (s shell) send(line string) {
	s.t.Helper()
	_, err := fmt.Fprintln(s.Stdin, line)
	require.NoError(s.t, err)
}

// expect types a line until its output has want: the shell shows no event for
// being ready again after its connection broke. Lines must be safe to repeat.
func (s shell) expect(line, want string) {
	s.t.Helper()
	procs.Until(s.t, fmt.Sprintf("%q to print %q", line, want), func() bool {
		start := len(s.Output())
		// The shell answers in order, and this command needs no server.
		mark := fmt.Sprint("mark", start)
		s.send(line + "\n" + mark)
		s.WaitOutput("Command not found " + mark)
		output := s.Output()[start:]
		if !strings.Contains(output, "ConnectionLoss") {
			require.Contains(s.t, output, want)
		}
		return strings.Contains(output, want)
	})
}

func TestZkCliThroughEveryMemberAndCrash(t *testing.T) {
	t.Parallel()
	e := startEnsemble(t, procs.Options{Voters: 3})
	roaming := openShell(t, e.ConnectString())
	roaming.expect("create -e /alive here", "Created /alive")
	var shells []shell
	for _, m := range e.Members {
		shells = append(shells, openShell(t, m.Addr))
	}
	for i, s := range shells {
		path, watcher := fmt.Sprint("/via", i), shells[(i+1)%len(shells)]
		s.expect("create "+path+" first", "Created "+path)
		watcher.expect("sync /", "Sync is OK")
		watcher.expect("get -w "+path, "first\n")
		s.expect("set -s "+path+" second", "dataVersion = 1")
		watcher.WaitOutput("type:NodeDataChanged path:" + path)
	}

	leader := e.Leader()
	leader.Kill()
	e.Leader()
	roaming.expect("getEphemerals", "[/alive]")
	roaming.expect("create /after kill", "Created /after")
	leader.Start()
	e.WaitServing()
	shells[leader.ID-1].expect("get /after", "kill\n")

	e.Kill()
	e.Start()
	for _, s := range shells {
		s.expect("ls /", "[after, alive, via0, via1, via2, zookeeper]")
		s.expect("get /via2", "second\n")
	}
}

func TestZkCliGrowsAndShrinksAnEnsembleUnderLoad(t *testing.T) {
	t.Parallel()
	e := startEnsemble(t, procs.Options{Voters: 3, Config: []string{"reconfigEnabled=true", "standaloneEnabled=false"}, Flags: []string{superFlag}})
	load := startLoad(t, procs.Connect(t, e.Addrs()...))
	admin := openShell(t, e.ConnectString())
	fourth, fifth := e.Add(), e.Add()
	e.Start()
	grow := "reconfig -add " + fourth.Spec() + "," + fifth.Spec()
	admin.expect(grow, "Insufficient permission")
	admin.send("addauth digest super:test")
	admin.expect(grow, fifth.Spec())
	load.advance()

	// With two of the first three down, only the newcomers can make a quorum.
	e.Members[0].Kill()
	e.Members[1].Kill()
	load.advance()
	e.Start()
	load.advance()

	admin.expect("reconfig -remove 4,5", e.Members[2].Spec()+"\nversion=")
	load.advance()
	// And now two are a quorum again.
	fourth.Kill()
	fifth.Kill()
	e.Members[2].Kill()
	load.advance()
	e.Members[2].Start()
	e.WaitServing()

	acknowledged := load.stop()
	for _, m := range e.Members[:3] {
		conn := m.Connect()
		_, err := conn.Sync("/")
		require.NoError(t, err)
		names, _, err := conn.Children("/")
		require.NoError(t, err)
		slices.Sort(names)
		for _, name := range acknowledged {
			_, found := slices.BinarySearch(names, name)
			require.True(t, found, "member %d lost %s", m.ID, name)
		}
	}
}

// writeLoad creates nodes, one after another.
type writeLoad struct {
	t     *testing.T
	count atomic.Int64
	stop  func() (acknowledged []string)
}

func startLoad(t *testing.T, conn *zk.Conn) *writeLoad {
	l := &writeLoad{t: t}
	var stopping atomic.Bool
	done := make(chan []string, 1)
	go func() {
		var names []string
		for !stopping.Load() {
			if path, err := conn.Create("/load-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll)); err == nil {
				names = append(names, path[1:])
				l.count.Add(1)
			}
		}
		done <- names
	}()
	l.stop = sync.OnceValue(func() []string {
		stopping.Store(true)
		conn.Close()
		return <-done
	})
	t.Cleanup(func() { l.stop() })
	return l
}

// advance returns once more writes have been acknowledged.
func (l *writeLoad) advance() {
	l.t.Helper()
	goal := l.count.Load() + 50
	procs.Until(l.t, "writes to go on", func() bool { return l.count.Load() >= goal })
}
