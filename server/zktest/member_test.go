package zktest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

// A member's settings pass the checks of server.Start, which allow no tick above an hour.
func TestAnyPeerTimeoutMakesValidSettings(t *testing.T) {
	for timeout, want := range map[time.Duration]string{
		10 * time.Second: `tickTime=1000\n(?s:.*)syncLimit=10\n`,
		48 * time.Hour:   `tickTime=3600000\n(?s:.*)syncLimit=48\n`,
		1<<63 - 1:        `tickTime=3600000\n(?s:.*)syncLimit=500000\n`,
	} {
		conf, err := zktest.Start(t, zktest.Reconfig(), zktest.PeerTimeout(timeout)).Cluster.Command(1, "conf")
		require.NoError(t, err)
		require.Regexp(t, want, conf)
	}
}
