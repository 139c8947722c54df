package server_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/server"
)

// Two blank members may be a wiped one and a new one, while the third holds the history.
func TestWithoutAutoCreateFoundingTakesEveryVoter(t *testing.T) {
	for _, disabled := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			network := &memnet.Network{}
			var members []server.Member
			for i := range 3 {
				members = append(members, server.Member{ID: int64(i + 1), Host: "127.0.0.1", PeerPort: 2881 + i})
			}
			launch := func(m server.Member) *server.Server {
				l, err := network.Listen(fmt.Sprint(m.Host, ":", m.PeerPort))
				require.NoError(t, err)
				return startBubbled(t, network, server.Config{
					ID: m.ID, Members: members, PeerListener: l, DialPeer: network.DialContext, DisableAutoCreate: disabled,
				})
			}
			first := launch(members[0])
			launch(members[1])
			time.Sleep(time.Minute)
			synctest.Wait()
			require.Equal(t, !disabled, first.Status().Serving, "whether two of three found an ensemble")

			serving(t, launch(members[2]))
			serving(t, first)
		})
	}
}

func TestTheLogLiesInItsOwnFolder(t *testing.T) {
	config := server.Config{DataDir: t.TempDir(), LogDir: t.TempDir()}
	serving(t, start(t, config))
	for dir, want := range map[string]int{config.DataDir: 0, config.LogDir: 1} {
		segments, err := filepath.Glob(filepath.Join(dir, "log.*"))
		require.NoError(t, err)
		require.Len(t, segments, want, "the log is in the wrong folder")
	}
}
