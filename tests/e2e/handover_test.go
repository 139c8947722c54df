package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

func TestHandoversOnRequestAndOnSIGTERM(t *testing.T) {
	t.Parallel()
	e := procs.New(t, procs.Options{Voters: 3, Config: []string{
		"electionGrace=20000", "DigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU=",
	}})
	e.FoundWith(e.Members[:2]...)
	home := e.Members[1]
	handOver := func(args ...string) string {
		output, err := procs.Command(t, append([]string{"handover", "--server", home.Addr, "--timeout", "90s"}, args...)...).CombinedOutput()
		e.WaitServing()
		return fmt.Sprint(string(output), err)
	}
	const login = "--auth=digest:super:test"
	client := wiretest.Dial(t, home.Addr)
	welcome, _ := client.Handshake(wire.ConnectRequest{TimeoutMs: 120_000})
	client = wiretest.Dial(t, home.Addr)
	client.Handshake(wire.ConnectRequest{TimeoutMs: 120_000, Session: welcome.Session, Password: welcome.Password[:]})

	require.Contains(t, handOver("1"), "only the super user may move the leadership")
	require.Contains(t, handOver(login, "7"), "no such follower could take over")
	require.Contains(t, handOver(login, "zk1"), `"zk1" is not a member's id`)
	before := e.Leader()
	require.Equal(t, "the leader has handed over\n<nil>", handOver(login))
	require.NotSame(t, before, e.Leader())
	require.Equal(t, `{"leader":1}`+"\n<nil>", handOver(login, "--json", "1"))
	require.Same(t, e.Members[0], e.Leader())

	leader := e.Members[0].Process()
	require.NoError(t, e.Members[0].Stop(syscall.SIGTERM))
	require.Contains(t, leader.Output(), "handing the leadership over")
	client.Expect(wire.OK, wiretest.Create("/kept", "", wire.ModeEphemeral))
	home.Process().WaitOutput(" kept=1 closed=0 resubmitted=0 ")
	require.Contains(t, procs.Run(t, procs.Command(t, "log", "dump", e.Members[0].DataDir)), "resumed on member 2\n")
	require.Contains(t, procs.Run(t, procs.Command(t, "log", "dump", "--json", e.Members[0].DataDir)), `"op":"resumeSession"`)
}
