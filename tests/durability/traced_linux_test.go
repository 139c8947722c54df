//go:build durability

package durability

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

// slowSyncs makes each sync outlast a hand-off between goroutines many times
// over, so that a message which does not wait for one is sure to overtake it.
const slowSyncs = "--inject=fsync,fdatasync:delay_enter=5ms"

// ensemble is a set of members that run under strace.
type ensemble struct {
	*procs.Ensemble
	t       *testing.T
	members []*member
	newest  int64 // the zxid of the last write that was acknowledged
}

type member struct {
	*procs.Member
	logDir string
	tamper []string // strace's flags, from the next start
	traces []string // a file for each start
}

// newEnsemble starts nothing. If the logs are apart, zkd has to make their folders.
func newEnsemble(t *testing.T, voters int, logsApart bool) *ensemble {
	strace := procs.Require(t, "strace", "strace")
	e := &ensemble{Ensemble: procs.New(t, procs.Options{Voters: voters}), t: t}
	for _, p := range e.Members {
		var err error
		p.DataDir, err = filepath.EvalSymlinks(p.DataDir) // as strace will name it
		require.NoError(t, err)
		home := filepath.Dir(p.DataDir)
		m := &member{Member: p, logDir: p.DataDir, tamper: []string{slowSyncs}}
		if m.Configure("dataDir=" + p.DataDir); logsApart {
			m.logDir = filepath.Join(home, "volume", "log")
			m.Configure("dataLogDir=" + m.logDir)
		}
		m.Wrap = func(zkd *exec.Cmd) *exec.Cmd {
			trace := filepath.Join(home, fmt.Sprint("trace.", len(m.traces)))
			m.traces = append(m.traces, trace)
			traced := exec.Command(strace, slices.Concat(straceFlags, m.tamper, []string{"-o", trace}, zkd.Args)...)
			traced.Env = zkd.Env
			return traced
		}
		e.members = append(e.members, m)
	}
	return e
}

func (e *ensemble) leader() *member   { return e.members[e.Leader().ID-1] }
func (e *ensemble) follower() *member { return e.members[e.Follower().ID-1] }

// stop stops each running member cleanly.
func (e *ensemble) stop() {
	e.t.Helper()
	for _, m := range e.members {
		if m.Running() {
			require.NoError(e.t, m.Stop(syscall.SIGTERM))
		}
	}
}

// calls reads the traces of a member that is not running.
func (e *ensemble) calls(m *member, traces ...string) (calls []call) {
	e.t.Helper()
	for _, path := range traces {
		trace, err := os.ReadFile(path)
		require.NoError(e.t, err)
		more, err := parseTrace(m.ID, string(trace))
		require.NoError(e.t, err)
		calls = append(calls, more...)
	}
	return calls
}

// check stops the ensemble, and judges all that its members ever did.
func (e *ensemble) check(expected ...event) {
	e.t.Helper()
	e.stop()
	var calls []call
	for _, m := range e.members {
		calls = append(calls, e.calls(m, m.traces...)...)
	}
	c := replay(len(e.members), calls)
	e.t.Logf("%d calls: %v", len(calls), c.seen)
	require.NoError(e.t, c.verdict(expected...))
}

// client is a session on one member.
type client struct {
	*wiretest.Conn
	e *ensemble
}

func (e *ensemble) connect(m *member) client {
	e.t.Helper()
	conn := wiretest.Dial(e.t, m.Addr)
	_, ok := conn.Handshake(wire.ConnectRequest{TimeoutMs: 120_000})
	require.True(e.t, ok, "member %d gives no session", m.ID)
	return client{conn, e}
}

func setRoot(size int) wire.Part {
	return wire.Part{Op: wire.OpSetData, Body: wire.SetDataRequest{Path: "/", Data: make([]byte, size), Version: wire.AnyVersion}}
}

// acknowledged waits for the reply to a write, and reports false if the member hangs up.
func (c client) acknowledged() bool {
	c.e.t.Helper()
	r, ok := c.Next()
	if ok {
		require.Equal(c.e.t, wire.OK, r.Code)
		// The checker goes by the zxid, so that has to be the write's own.
		require.Greater(c.e.t, r.Zxid, c.e.newest)
		c.e.newest = r.Zxid
	}
	return ok
}

// write sends so many writes at once, and waits for them all.
func (c client) write(count, size int) {
	c.e.t.Helper()
	c.Send(slices.Repeat([]wire.Part{setRoot(size)}, count)...)
	for range count {
		require.True(c.e.t, c.acknowledged(), "the member hung up")
	}
}

// filesIn returns the paths of one kind of file in a folder, sorted.
func filesIn(t *testing.T, dir string, is func(path string) bool) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var paths []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); is(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
