package tree

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

// pipeline is a leader without a test's copies and checks.
type pipeline struct {
	*leader
	caller      Caller
	body, entry []byte
	txn         Txn
	out         Outcome
}

func newPipeline(b *testing.B) *pipeline {
	b.ReportAllocs()
	return &pipeline{leader: newLeader(b, Rules{}), caller: caller(1)}
}

func (p *pipeline) run(q wire.Part) {
	p.planned++
	p.body = q.Body.Append(p.body[:0])
	p.entry = p.codec.Append(p.entry[:0], p.planner.Write(p.planned, 1<<40, p.caller, q.Op, p.body))
	if p.codec.Decode(p.entry, &p.txn) != nil || p.tree.Apply(p.planned, &p.txn, &p.out) != nil || p.out.Code != wire.OK {
		require.FailNow(p.t, "write failed", "%v", &p.txn)
	}
	p.planner.Applied(p.planned)
}

func enqueue(mode wire.CreateMode) wire.Part {
	return wiretest.Create("/queue/item-", string(make([]byte, 100)), mode)
}

func item(i int) string { return fmt.Sprintf("/queue/item-%010d", i) }

func (p *pipeline) fill(nodes int, mode wire.CreateMode) *pipeline {
	p.run(wiretest.Mkdir("/queue"))
	q := enqueue(mode)
	for range nodes {
		p.run(q)
	}
	return p
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New()
	}
}

func BenchmarkSetData(b *testing.B) {
	for _, nodes := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			p := newPipeline(b).fill(nodes, wire.ModeSequential)
			q := &wire.SetDataRequest{Data: make([]byte, 100), Version: -1}
			for i := 0; b.Loop(); i++ {
				q.Path = item(i * 7919 % nodes)
				p.run(wire.Part{Op: wire.OpSetData, Body: q})
			}
		})
	}
}

// One round is a create at the tail and a delete at the head.
func BenchmarkQueue(b *testing.B) {
	for _, length := range []int{1000, 500_000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			p, q := newPipeline(b).fill(length, wire.ModeSequential), enqueue(wire.ModeSequential)
			for head := 0; b.Loop(); head++ {
				p.run(q)
				p.run(wiretest.Delete(item(head), -1))
			}
		})
	}
}

func BenchmarkCloseWith100kEphemerals(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		p := newPipeline(b).fill(100_000, wire.ModeEphemeralSequential)
		runtime.GC()
		b.StartTimer()
		p.close(1)
		p.drain()
	}
}

func BenchmarkList100kChildrenWithOneEach(b *testing.B) {
	const count = 100_000
	p := newPipeline(b).fill(count, wire.ModeSequential)
	for i := range count {
		p.run(wiretest.Mkdir(item(i) + "/a"))
	}
	queue, _ := p.tree.Lookup("/queue")
	for b.Loop() {
		listed := 0
		for range p.tree.Children(&queue) {
			listed++
		}
		require.Equal(b, count, listed)
	}
}

func BenchmarkImageOfAMillion(b *testing.B) {
	tree := newPipeline(b).fill(1_000_000, wire.ModeSequential).tree
	var calls []time.Duration
	for b.Loop() {
		image := tree.Image()
		for more := true; more; {
			start := time.Now()
			_, more = image.Next()
			calls = append(calls, time.Since(start))
		}
		image.Close()
	}
	slices.Sort(calls)
	b.ReportMetric(float64(calls[len(calls)/2].Microseconds()), "µs/median-block")
}

func BenchmarkLoadAMillion(b *testing.B) {
	heapMiB := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	blocks := blocksOf(newPipeline(b).fill(1_000_000, wire.ModeSequential).tree)
	before := heapMiB()
	var tree *Tree
	for b.Loop() {
		var err error
		tree, err = load(blocks)
		require.NoError(b, err)
	}
	b.ReportMetric(heapMiB()-before, "MiB/tree")
	runtime.KeepAlive(tree)
	runtime.KeepAlive(blocks)
}
