package user

import (
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkd/zkd/server/zktest"
)

func TestExpiry(t *testing.T) {
	e := zktest.Start(t, zktest.Members(3))
	conn, _, err := zk.Connect(e.Addrs(), time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Create("/me", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll)); err != nil {
		t.Fatal(err)
	}
	e.ExpireSession(conn.SessionID())
	if left := e.Dump(); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
}

func TestFailureInABubble(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		_, _, _ = zk.Connect(e.Addrs(), time.Minute, zk.WithDialer(e.Dial))
		t.Fatal("the failure that matters")
	})
}

func TestLeakInABubble(t *testing.T) {
	zktest.Bubble(t, func(_ *testing.T, e *zktest.Ensemble) {
		_, _, _ = zk.Connect(e.Addrs(), time.Minute, zk.WithDialer(e.Dial))
	})
}

func TestPanicElsewhere(t *testing.T) {
	t.Run("it's (odd)", func(t *testing.T) {
		zktest.Explore(t, func(t testing.TB, e *zktest.Ensemble) {
			conn, _, _ := zk.Connect(e.Addrs(), time.Minute, zk.WithDialer(e.Dial))
			defer conn.Close()
			if _, err := conn.Create("/a", nil, 0, zk.WorldACL(zk.PermAll)); err != nil {
				go panic("on another goroutine")
				time.Sleep(time.Second)
			}
		}, zktest.InMemoryNetwork(), zktest.OnlyFaults("expiry"))
	})
}
