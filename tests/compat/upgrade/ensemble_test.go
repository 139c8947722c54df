//go:build compat

package upgrade_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/zab"
)

// snapshotBytes is enough log to make a member take a snapshot.
const snapshotBytes = 5 << 20

type setup struct {
	voters           int
	logDir, reconfig bool
}

// ensemble starts on the first release, and has a client that writes throughout.
type ensemble struct {
	*procs.Ensemble
	*writer
}

func logDir(m *procs.Member) string { return m.DataDir + "-log" }

// files lists both of a member's folders.
func files(t *testing.T, m *procs.Member) []string {
	paths, err := filepath.Glob(filepath.Join(m.DataDir+"*", "*"))
	require.NoError(t, err)
	return paths
}

// startReleased returns once every member has a snapshot, and a log after it.
func startReleased(t *testing.T, s setup) ensemble {
	e := ensemble{Ensemble: procs.New(t, procs.Options{Voters: s.voters})}
	for _, m := range e.Members {
		m.Wrap = first(t)
		if s.logDir {
			m.Configure("dataLogDir=" + logDir(m))
		}
		if s.reconfig {
			m.Configure("reconfigEnabled=true")
		}
	}
	e.Start()
	e.writer = startWriter(t, e.Addrs())
	e.writeBulk(snapshotBytes)
	for _, m := range e.Members {
		m.Process().WaitOutput("stored a snapshot")
	}
	e.requireServed()
	return e
}

func (e ensemble) writeBulk(bytes int) {
	conn, data := e.Leader().Connect(), make([]byte, 512<<10)
	defer conn.Close()
	for ; bytes > 0; bytes -= len(data) {
		_, err := conn.Set("/acked", data, -1)
		require.NoError(e.t, err)
	}
}

// outrun writes more than a leader keeps in memory, so that a member that is down needs a SNAP.
func (e ensemble) outrun() { e.writeBulk(zab.WindowBytes + 1<<20) }

func (e ensemble) roles() (leader *procs.Member, followers []*procs.Member) {
	leader = e.Leader()
	return leader, slices.DeleteFunc(slices.Clone(e.Members), func(m *procs.Member) bool { return m == leader })
}

// takeDown stops a member cleanly, and requires that the others serve without it.
func (e ensemble) takeDown(m *procs.Member) {
	e.t.Helper()
	require.NoError(e.t, m.Stop(syscall.SIGTERM))
	e.requireServed()
}

var syncKind = regexp.MustCompile(`msg="synced with the leader".* kind=(\w+)`)

// bringUp starts a member, and returns how it synced.
func (e ensemble) bringUp(m *procs.Member, r release) (kind string) {
	e.t.Helper()
	m.Wrap = r
	m.Start()
	m.Process().WaitOutput("serving clients")
	e.requireServed()
	return syncKind.FindStringSubmatch(m.Process().Output())[1]
}

// rejoinEmpty starts a member on emptied folders, and waits until it counts again.
func (e ensemble) rejoinEmpty(m *procs.Member, r release) {
	t := e.t
	t.Helper()
	for _, file := range files(t, m) {
		if filepath.Base(file) != "myid" {
			require.NoError(t, os.Remove(file))
		}
	}
	require.Equal(t, "SNAP", e.bringUp(m, r))
	m.Process().WaitOutput("this member has left quarantine")
}
