package procs

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"
)

// Member is one server. Its ports and files outlast its processes. Only the
// test's own goroutine may start, stop or pause it.
type Member struct {
	ID                                 int
	Addr                               string // for clients
	ClientPort, PeerPort, ElectionPort int
	Observer                           bool
	DataDir, ConfigPath                string
	// Ulimit confines zkd from its next start, as in "-n 64".
	Ulimit string
	// Wrap replaces the command from the next start, to run it under a tracer or from another binary.
	Wrap func(*exec.Cmd) *exec.Cmd

	ensemble *Ensemble
	process  *Process // nil unless it should be running
	paused   bool
}

// Spec returns the member's server.N line.
func (m *Member) Spec() string {
	role := "participant"
	if m.Observer {
		role = "observer"
	}
	return fmt.Sprintf("server.%d=127.0.0.1:%d:%d:%s;%s", m.ID, m.PeerPort, m.ElectionPort, role, m.Addr)
}

// Configure appends lines to the member's zoo.cfg, for its next start.
func (m *Member) Configure(lines ...string) {
	t := m.ensemble.t
	text, err := os.ReadFile(m.ConfigPath)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(m.ConfigPath, fmt.Appendln(text, strings.Join(lines, "\n")), 0o600))
}

// Start launches the server, and does not wait for it to serve.
func (m *Member) Start() {
	t, opts := m.ensemble.t, m.ensemble.opts
	t.Helper()
	require.False(t, m.Running(), "member %d is already running", m.ID)
	cmd := serveCommand(t, opts, m.ConfigPath)
	if m.Ulimit != "" {
		cmd = confine(t, cmd, m.Ulimit)
	}
	if m.Wrap != nil {
		cmd = m.Wrap(cmd)
	}
	process := Launch(t, fmt.Sprint(opts.Program, " ", m.ID), cmd)
	m.process = process
	t.Cleanup(func() {
		if m.process == process && process.Exited() {
			t.Errorf("member %d ended by itself: %v", m.ID, process.Wait())
		}
	})
}

// Running reports whether the member was started, and not stopped since.
func (m *Member) Running() bool { return m.process != nil }

// Process returns the running member's process.
func (m *Member) Process() *Process { return m.process }

// Stop sends a signal, and returns how the process ended.
func (m *Member) Stop(signal os.Signal) error {
	m.ensemble.t.Helper()
	process := m.process
	if process.Exited() {
		m.ensemble.t.Errorf("member %d ended by itself: %v", m.ID, process.Wait())
	}
	m.process, m.paused = nil, false
	process.Signal(signal)
	return process.Wait()
}

// WaitExit is for a member that should stop by itself. It returns how the process ended.
func (m *Member) WaitExit() error {
	m.ensemble.t.Helper()
	process := m.process
	m.process = nil
	return process.Wait()
}

// Kill is kill -9. It returns once the process is gone.
func (m *Member) Kill() { killAll(m) }

func killAll(members ...*Member) {
	var dying []*Process
	for _, m := range members {
		if !m.Running() {
			continue
		}
		if m.process.Exited() {
			m.ensemble.t.Errorf("member %d ended by itself: %v", m.ID, m.process.Wait())
		}
		m.process.Signal(os.Kill)
		dying = append(dying, m.process)
		m.process, m.paused = nil, false
	}
	for _, process := range dying {
		<-process.done
	}
}

// Pause freezes the process with SIGSTOP.
func (m *Member) Pause() {
	m.paused = true
	m.process.Signal(syscall.SIGSTOP)
}

// Resume undoes Pause.
func (m *Member) Resume() {
	m.paused = false
	m.process.Signal(syscall.SIGCONT)
}

// Word returns the answer to a four-letter word.
func (m *Member) Word(word string) (string, error) { return Word(m.Addr, word) }

// Mode returns the mode that srvr shows, or nothing if the member is not serving.
func (m *Member) Mode() string { return Mode(m.Addr) }

// WaitMode returns once the member is in one of the modes.
func (m *Member) WaitMode(modes ...string) {
	t := m.ensemble.t
	t.Helper()
	Until(t, fmt.Sprintf("member %d to be one of %v", m.ID, modes), func() bool {
		if m.process.Exited() {
			t.Fatalf("member %d ended before it served: %v", m.ID, m.process.Wait())
		}
		return slices.Contains(modes, m.Mode())
	})
}

// Connect opens a go-zookeeper session on this member alone.
func (m *Member) Connect() *zk.Conn {
	m.ensemble.t.Helper()
	return Connect(m.ensemble.t, m.Addr)
}

// Word returns a server's answer to a four-letter word.
func Word(addr, word string) (string, error) {
	conn, err := net.DialTimeout("tcp", addr, Patience)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	// Apache can accept a connection as it changes role, and then never answer.
	if err := conn.SetDeadline(time.Now().Add(Patience / 9)); err != nil {
		return "", err
	}
	if _, err := io.WriteString(conn, word); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(conn)
	return string(answer), err
}

// Mode returns the mode that srvr shows, or nothing if no server is serving.
func Mode(addr string) string {
	answer, _ := Word(addr, "srvr")
	_, mode, _ := strings.Cut(answer, "\nMode: ")
	mode, _, _ = strings.Cut(mode, "\n")
	return mode
}
