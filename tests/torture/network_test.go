package torture

import (
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// link is one direction between two members.
type link struct{ from, to int }

// network carries all traffic between members, through a proxy for each pair.
type network struct {
	t       *testing.T
	workers sync.WaitGroup

	mu      sync.Mutex
	healed  *sync.Cond
	stalled map[link]bool
	open    map[net.Conn]bool
}

// newNetwork must come before the ensemble, so that its cleanup comes after.
func newNetwork(t *testing.T) *network {
	n := &network{t: t, stalled: map[link]bool{}, open: map[net.Conn]bool{}}
	n.healed = sync.NewCond(&n.mu)
	t.Cleanup(func() {
		n.heal()
		n.workers.Wait()
	})
	return n
}

func (n *network) route(from, to *procs.Member) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(n.t, err)
	n.t.Cleanup(func() { listener.Close() })
	n.workers.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			callee, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", to.PeerPort))
			if err != nil {
				caller.Close()
				continue
			}
			n.workers.Go(func() { n.carry(link{from.ID, to.ID}, caller, callee) })
			n.workers.Go(func() { n.carry(link{to.ID, from.ID}, callee, caller) })
		}
	})
	return listener.Addr().(*net.TCPAddr).Port
}

// carry holds back bytes while the link is stalled, and the news of a close
// too, as a network that drops packets does.
func (n *network) carry(l link, source, sink net.Conn) {
	n.change(func() { n.open[sink] = true })
	defer n.change(func() {
		delete(n.open, sink)
		sink.Close()
	})
	buffer := make([]byte, 32<<10)
	for {
		size, readErr := source.Read(buffer)
		n.change(func() {
			for n.stalled[l] {
				n.healed.Wait()
			}
		})
		if _, err := sink.Write(buffer[:size]); err != nil || readErr != nil {
			return
		}
	}
}

func (n *network) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	apply()
}

func (n *network) stall(from, to *procs.Member) {
	n.change(func() { n.stalled[link{from.ID, to.ID}] = true })
}

// reset breaks every connection, and loses the bytes in it.
func (n *network) reset() {
	n.change(func() {
		for conn := range n.open {
			conn.Close()
		}
	})
}

func (n *network) heal() {
	n.change(func() { clear(n.stalled) })
	n.healed.Broadcast()
}
