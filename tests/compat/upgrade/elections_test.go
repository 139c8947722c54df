//go:build compat

package upgrade_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

func TestClientsAreKeptOnlyUnderNewLeaders(t *testing.T) {
	t.Parallel()
	e := procs.New(t, procs.Options{Voters: 3, Config: []string{"electionGrace=20000"},
		Flags: []string{"-Dzookeeper.DigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU="}})
	old, a, b := e.Members[0], e.Members[1], e.Members[2]
	old.Wrap = first(t)
	e.FoundWith(a, b)
	handOver := func(to *procs.Member) (string, error) {
		output, err := procs.Command(t, "handover", "--server", old.Addr, "--auth", "digest:super:test", "--timeout", "90s", fmt.Sprint(to.ID)).CombinedOutput()
		e.WaitServing()
		return string(output), err
	}
	hello := wire.ConnectRequest{TimeoutMs: 120_000}
	connect := func(m *procs.Member) *wiretest.Conn {
		c := wiretest.Dial(t, m.Addr)
		welcome, ok := c.Handshake(hello)
		require.True(t, ok)
		hello.Session, hello.Password = welcome.Session, welcome.Password[:]
		return c
	}
	write := wiretest.Create("/n", "", wire.ModeSequential)

	// The old member applies logged resumes, its own clients' among them, and a handover's answer.
	left := connect(a)
	connect(old).Expect(wire.OK, write)
	left.RequireClosed()
	kept := connect(a)
	for _, to := range []*procs.Member{b, a, b} {
		output, err := handOver(to)
		require.NoError(t, err, output)
		kept.Expect(wire.OK, write)
	}
	kept.Expect(wire.OK, wiretest.OnPath(wire.OpSync, "/")) // behind a's ack, so that a is the best follower
	require.NoError(t, b.Stop(syscall.SIGTERM))
	kept.Expect(wire.OK, write)
	e.Start()

	// It logs no resumes when it leads, so no connection is kept into its epoch, or out of it.
	output, err := handOver(old)
	require.Error(t, err)
	require.Contains(t, output, "an older release of zkd")
	require.Same(t, old, e.Leader())
	kept.RequireClosed()
	closed := connect(a)
	closed.Expect(wire.OK, write)
	old.Kill()
	closed.RequireClosed()
}
