//go:build compat

package compat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

var leaderStops = flag.Int("leader-stops", 10, "how often TestClientsNoticeNoElection kills the leader, and how often it sends SIGTERM")

// Each client program has an idle and a busy session on each of the followers that it is given. A
// busy one pipelines sequential creates below /NAME-N, with rests that keep the tree small. The
// program prints "ready", stops at a line of input, and prints "/NAME-N has COUNT" for each. It
// fails at any error or change of state.
func TestClientsNoticeNoElection(t *testing.T) {
	if *againstApache {
		t.Skip("Apache closes every connection in an election")
	}
	t.Parallel()
	// The longer grace keeps a busy machine from using it up. It is a sixth of the sessions' 30 s.
	e := procs.New(t, procs.Options{Voters: 3, Flags: []string{superFlag}, Config: []string{"electionGrace=5000"}})
	e.FoundWith(e.Members[1:]...)
	leader, followers := e.Members[2], e.Addrs()[:2]
	// The leadership always goes back to the member without clients. So each follower also keeps
	// them as it becomes the leader, and as it is deposed.
	handBack := func() {
		procs.Run(t, procs.Command(t, "handover", "--server", leader.Addr, "--auth", "digest:super:test", "--timeout", procs.Patience.String(), "3"))
		e.WaitServing()
	}
	handBack()

	programs := []*procs.Process{
		procs.Launch(t, "kazoo", kazoo(t, "elections.py", followers...)),
		procs.Launch(t, "Curator", curator(t, "Elections.java", followers...)),
	}
	stopGo := startGoClients(t, followers)
	for _, program := range programs {
		program.WaitOutput("ready\n")
	}
	auditor, parents := procs.Connect(t, followers[0]), []string{"/go-0", "/go-1", "/kazoo-0", "/kazoo-1", "/curator-0", "/curator-1"}
	count := func(parent string) int32 {
		_, stat, err := auditor.Exists(parent)
		require.NoError(t, err)
		return stat.NumChildren
	}
	awaitWrites := func() {
		for _, parent := range parents {
			before := count(parent)
			procs.Until(t, "more nodes below "+parent, func() bool {
				require.False(t, programs[0].Exited() || programs[1].Exited(), "a client has failed")
				return count(parent) > before
			})
		}
	}

	for range *leaderStops {
		for _, signal := range []os.Signal{os.Kill, syscall.SIGTERM} {
			awaitWrites()
			require.Same(t, leader, e.Leader())
			require.Equal(t, signal == os.Kill, leader.Stop(signal) != nil)
			awaitWrites()
			e.Start()
			handBack()
		}
	}

	report := stopGo()
	for _, program := range programs {
		_, err := fmt.Fprintln(program.Stdin)
		require.NoError(t, err)
		require.NoError(t, program.Wait())
		report += program.Output()
	}
	_, err := auditor.Sync("/")
	require.NoError(t, err)
	for _, parent := range parents {
		require.Contains(t, report, fmt.Sprintf("%s has %d\n", parent, count(parent)))
	}
	require.Regexp(t, `resubmitted=[1-9]`, e.Members[0].Process().Output()+e.Members[1].Process().Output(), "no write was in flight")
	t.Log("\n" + report)
}

// startGoClients is such a program, for go-zookeeper.
func startGoClients(t *testing.T, addrs []string) (stop func() (report string)) {
	const inFlight, rest = 4, 10 * time.Millisecond
	var (
		stopping atomic.Bool
		writers  sync.WaitGroup
		mu       sync.Mutex
		trouble  error
	)
	complain := func(err error) {
		mu.Lock()
		defer mu.Unlock()
		trouble = errors.Join(trouble, err)
	}
	connect := func(addr string) *zk.Conn {
		var established atomic.Bool
		conn, _, err := zk.Connect([]string{addr}, 30*time.Second, zk.WithLogger(procs.Silent{}), zk.WithEventCallback(func(event zk.Event) {
			if established.Load() {
				complain(fmt.Errorf("a session on %s became %v", addr, event.State))
			} else if event.State == zk.StateHasSession {
				established.Store(true)
			}
		}))
		require.NoError(t, err)
		t.Cleanup(conn.Close)
		procs.Until(t, "a session", established.Load)
		return conn
	}
	requests := make([]atomic.Int64, len(addrs))
	for i, addr := range addrs {
		connect(addr) // the idle one
		busy, parent := connect(addr), fmt.Sprint("/go-", i)
		_, err := busy.Create(parent, nil, 0, zk.WorldACL(zk.PermAll))
		require.NoError(t, err)
		for range inFlight {
			writers.Go(func() {
				for !stopping.Load() {
					requests[i].Add(1)
					if _, err := busy.Create(parent+"/n", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll)); err != nil {
						complain(err)
						return
					}
					time.Sleep(rest)
				}
			})
		}
	}
	t.Cleanup(func() { stopping.Store(true) })
	return func() string {
		stopping.Store(true)
		writers.Wait()
		mu.Lock()
		defer mu.Unlock()
		require.NoError(t, trouble)
		var report strings.Builder
		for i := range requests {
			fmt.Fprintf(&report, "/go-%d has %d\n", i, requests[i].Load())
		}
		return report.String()
	}
}
