package bench

import (
	"fmt"
	"io"
	"log"
	"runtime"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkd/zkd/server/zktest"
)

// tenRequests creates and reads five nodes. It goes on after an error, so that each run sends all ten.
func tenRequests(t testing.TB, e *zktest.Ensemble) {
	client := e.Client("worker")
	conn, _, err := zk.Connect(client.Addrs(), 10*time.Second, zk.WithDialer(client.Dial), zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	created := 0
	for i := range 5 {
		path := fmt.Sprint("/node-", i)
		if _, err := conn.Create(path, nil, 0, zk.WorldACL(zk.PermAll)); err == nil {
			created++
		}
		_, _, _ = conn.Get(path)
	}
	if nodes := e.Dump(); len(nodes) < created {
		t.Fatalf("%d creates were acknowledged, and the tree is %v", created, nodes)
	}
}

// BenchmarkExplore tries all faults on three members under synctest, on one core.
func BenchmarkExplore(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var runs int
	var elapsed time.Duration
	for b.Loop() {
		for range 10 {
			report := zktest.Explore(b, tenRequests, zktest.InMemoryNetwork())
			runs, elapsed = runs+report.Runs, elapsed+report.Elapsed
		}
	}
	b.ReportMetric(float64(runs)/elapsed.Seconds(), "runs/s")
}
