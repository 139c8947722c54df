// Package procs runs zkd and Apache ZooKeeper as real processes on loopback,
// from the same zoo.cfg. A test's processes end with it, and their logs are
// shown if it failed.
package procs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is there to end a hang, not to measure speed.
const Patience = 90 * time.Second

// Options describes an ensemble. The zero value is a standalone zkd.
type Options struct {
	Program   Program
	Voters    int // with fewer than two, the server is standalone
	Observers int
	// Config holds zoo.cfg lines, which outrank the defaults of this package.
	Config []string
	// Flags go to each server as SERVER_JVMFLAGS: "-Dzookeeper.skipACL=yes".
	Flags []string
	// FullSpeed leaves out the flags that make a JVM start fast and run slowly.
	FullSpeed bool
	// Route returns the port by which one member reaches another's PeerPort,
	// to put a proxy between them. It is called whenever a zoo.cfg is written.
	Route func(from, to *Member) int
}

// Ensemble is a set of servers, or a standalone one.
type Ensemble struct {
	Members []*Member // in order of ID, which starts at 1

	t    testing.TB
	opts Options
}

// Start runs an ensemble, and returns once every member serves.
func Start(t testing.TB, opts Options) *Ensemble {
	t.Helper()
	e := New(t, opts)
	e.Start()
	return e
}

// New writes an ensemble's files, and starts nothing.
func New(t testing.TB, opts Options) *Ensemble {
	t.Helper()
	e := &Ensemble{t: t, opts: opts}
	voters := max(opts.Voters, 1)
	for i := range voters + opts.Observers {
		e.newMember().Observer = i >= voters
	}
	for _, m := range e.Members {
		e.writeConfig(m)
	}
	return e
}

// Start runs the members that are down, and returns once all of them serve.
func (e *Ensemble) Start() {
	e.t.Helper()
	for _, m := range e.Members {
		if !m.Running() {
			m.Start()
		}
	}
	e.WaitServing()
}

// FoundWith starts a new ensemble of zkd from a quorum of founders, and then the others. It returns
// once they all count, where after Start one that came late may still be in quarantine.
func (e *Ensemble) FoundWith(founders ...*Member) {
	e.t.Helper()
	for _, m := range founders {
		m.Start()
	}
	e.WaitServing()
	e.Start()
	for _, m := range e.Members {
		if !slices.Contains(founders, m) {
			m.Process().WaitOutput("this member has left quarantine")
		}
	}
}

// Add prepares a member whose zoo.cfg lists the others and itself, as that of
// a joiner does before a reconfig. It does not start it.
func (e *Ensemble) Add() *Member {
	e.t.Helper()
	m := e.newMember()
	e.writeConfig(m)
	return m
}

// Addrs returns each member's client address.
func (e *Ensemble) Addrs() []string {
	var addrs []string
	for _, m := range e.Members {
		addrs = append(addrs, m.Addr)
	}
	return addrs
}

// ConnectString returns the addresses with commas between them.
func (e *Ensemble) ConnectString() string { return strings.Join(e.Addrs(), ",") }

// WaitServing returns once every running member serves reads and writes.
func (e *Ensemble) WaitServing() {
	e.t.Helper()
	for _, m := range e.Members {
		if m.Running() {
			m.WaitMode("standalone", "leader", "follower", "observer")
		}
	}
}

// Leader waits for a member to lead, or to serve standalone.
func (e *Ensemble) Leader() *Member {
	e.t.Helper()
	return e.waitFor("leader", "standalone")
}

// Follower waits for a member to follow.
func (e *Ensemble) Follower() *Member {
	e.t.Helper()
	return e.waitFor("follower")
}

// Kill ends every member with SIGKILL, as nearly at once as it can.
func (e *Ensemble) Kill() { killAll(e.Members...) }

func (e *Ensemble) waitFor(modes ...string) *Member {
	e.t.Helper()
	var found *Member
	Until(e.t, "a "+modes[0], func() bool {
		for _, m := range e.Members {
			if m.Running() && !m.paused && slices.Contains(modes, m.Mode()) {
				found = m
				return true
			}
		}
		return false
	})
	return found
}

func (e *Ensemble) newMember() *Member {
	dir := e.t.TempDir()
	m := &Member{
		ID:           len(e.Members) + 1,
		ClientPort:   Port(e.t),
		PeerPort:     Port(e.t),
		ElectionPort: Port(e.t),
		DataDir:      filepath.Join(dir, "data"),
		ConfigPath:   filepath.Join(dir, "zoo.cfg"),
		ensemble:     e,
	}
	m.Addr = fmt.Sprintf("127.0.0.1:%d", m.ClientPort)
	require.NoError(e.t, os.Mkdir(m.DataDir, 0o700))
	require.NoError(e.t, os.WriteFile(filepath.Join(m.DataDir, "myid"), fmt.Appendln(nil, m.ID), 0o600))
	e.Members = append(e.Members, m)
	return m
}

func (e *Ensemble) writeConfig(m *Member) {
	lines := []string{
		"dataDir=" + m.DataDir,
		"tickTime=500",
		// Long limits keep a busy machine from causing elections and expiries.
		"initLimit=60",
		"syncLimit=40",
		"maxSessionTimeout=120000",
		"maxClientCnxns=0",
		"4lw.commands.whitelist=*",
		"admin.enableServer=false",
	}
	if len(e.Members) == 1 {
		lines = append(lines, "clientPortAddress=127.0.0.1", fmt.Sprint("clientPort=", m.ClientPort))
	} else {
		for _, peer := range e.Members {
			seen := *peer
			if e.opts.Route != nil && peer != m {
				seen.PeerPort = e.opts.Route(m, peer)
			}
			lines = append(lines, seen.Spec())
		}
	}
	require.NoError(e.t, os.WriteFile(m.ConfigPath, nil, 0o600))
	m.Configure(append(lines, e.opts.Config...)...)
}

// Until asks done until it holds. It is for the state of another process,
// which offers no event to wait for.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain for %s", Patience, what)
		}
		time.Sleep(pause)
	}
}
