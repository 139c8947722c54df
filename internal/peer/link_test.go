package peer

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/zab"
)

// linkAsTwo links to member 1 by hand, as one life of member 2.
func linkAsTwo(t *testing.T, network *memnet.Network, incarnation uint64) net.Conn {
	t.Helper()
	conn := sendToOne(t, network, nil)
	ours := hello{From: 2, To: 1, Incarnation: incarnation, Dial: 1}
	answer, err := exchange(conn, ours)
	if err == nil && answer.Verdict == sayAgain {
		answer, err = exchange(conn, ours)
	}
	require.NoError(t, err)
	require.Equal(t, accepted, answer.Verdict)
	return conn
}

// A member forgets all that a peer said at LinkDown. Were that to come after the
// next LinkUp, it would forget a link that lives.
func TestANewLinkWaitsUntilTheOldOneIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		one := start(t, &network, Config{Self: 1}, members(1, 2))
		one.stall = make(chan struct{})
		_, err := linkAsTwo(t, &network, 7).Write(appendFrame(nil, zab.NewCodec(), zab.Message{Body: zab.Leave{}}))
		require.NoError(t, err)
		one.after(time.Second)

		linkAsTwo(t, &network, 8)
		whileReceiving := one.after(time.Second)
		close(one.stall)
		require.Equal(t, []int{1, 0}, []int{whileReceiving.ups, whileReceiving.downs}, "LinkUp overlaps the old link")
		h := one.after(0)
		require.Equal(t, []int{2, 1}, []int{h.ups, h.downs})
		require.NotNil(t, h.link)
	})
}
