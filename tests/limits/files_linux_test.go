package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
)

// writes of filling's size roll the log's segment several times.
const writes = 150

func filling(number int) string { return strings.Repeat(fmt.Sprintf("%10d", number), 10_000) }

// fill creates nodes until the server hangs up, and returns how many it acknowledged.
func fill(t *testing.T, s *Conn) int {
	for i := range writes {
		s.Send(Create(fmt.Sprint("/n", i), filling(i), wire.ModePersistent))
		reply, answered := s.Next()
		if !answered {
			return i
		}
		require.Equal(t, wire.OK, reply.Code)
	}
	return writes
}

func requireStopsAndRecovers(t *testing.T, m *procs.Member, s *Conn, cause string) {
	acknowledged, process := fill(t, s), m.Process()
	require.Positive(t, acknowledged)
	require.EqualError(t, m.WaitExit(), "exit status 1")
	require.Regexp(t, "(writing to disk|snapshot at).*"+cause, process.Output())

	m.Ulimit = ""
	restart(m)
	s = open(t, m)
	for i := range acknowledged {
		in := wire.NewReader(s.Expect(wire.OK, Read(wire.OpGetData, fmt.Sprint("/n", i))).Body)
		require.Equal(t, filling(i), in.String())
	}
	s.Expect(wire.OK, Mkdir("/more"))
}

func TestClientsCannotTakeTheLogsDescriptors(t *testing.T) {
	m := startConfined(t, "-n 64")
	writer, refused := open(t, m), 0
	var admitted []*Conn
	for range 100 {
		if s, answered := tryOpen(t, m); answered {
			admitted = append(admitted, s)
		} else {
			refused++
		}
	}
	require.Positive(t, refused)
	m.Process().WaitOutput("limit of 64 open files")
	require.Equal(t, writes, fill(t, writer))

	admitted[0].Close()
	procs.Until(t, "room for another client", func() bool {
		_, answered := tryOpen(t, m)
		return answered
	})
}

func TestRunningOutOfDescriptorsLosesNothing(t *testing.T) {
	m := startConfined(t, "-n 64")
	s := open(t, m)
	// A new member stores its ensemble's id once it serves, and opens files for that. This write queues behind it.
	s.Expect(wire.OK, Mkdir("/settled"))
	require.NoError(t, unix.Prlimit(m.Process().Pid(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: 3}, nil))
	Dial(t, m.Addr)
	m.Process().WaitOutput("cannot accept connections")
	requireStopsAndRecovers(t, m, s, "too many open files")
}

// A cap on a file's size fails a write part-way, as a full disk does.
func TestRunningOutOfDiskLosesNothing(t *testing.T) {
	m := startConfined(t, "-f 2000")
	requireStopsAndRecovers(t, m, open(t, m), "file too large")
}
