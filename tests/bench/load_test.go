package bench

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

const (
	loadSessions = 12
	smallTree    = 1000
)

func newEnsemble(b *testing.B, program procs.Program, members int) *procs.Ensemble {
	return procs.New(b, procs.Options{Program: program, Voters: members, FullSpeed: true, Config: []string{
		"tickTime=2000", "initLimit=10", "syncLimit=5", "maxClientCnxns=0", "maxSessionTimeout=3600000",
	}})
}

// cluster is a running ensemble, filled with nodes and ready for load.
type cluster struct {
	*procs.Ensemble
	b      *testing.B
	nodes  int
	reads  [][]byte
	writes [][]byte
}

func startCluster(b *testing.B, program procs.Program, members, nodes int) *cluster {
	c := &cluster{Ensemble: newEnsemble(b, program, members), b: b, nodes: nodes}
	c.Start()
	parents := nodes / 1000
	c.each(parents, func(i int) []byte { return create(fmt.Sprint("/p", i), persistent) })
	c.each(nodes, func(i int) []byte { return create(c.path(i), persistent) })
	// Up to 100,000 of the nodes, in an order that no cache can follow.
	for i := range min(nodes, 100_000) {
		path := c.path(i * 7919 % nodes)
		c.reads, c.writes = append(c.reads, get(path, false)), append(c.writes, set(path, valueBytes))
	}
	return c
}

func (c *cluster) path(i int) string { return fmt.Sprintf("/p%d/node-%07d", i/1000, i) }

// spread runs the load's sessions, and returns how many requests were answered.
func (c *cluster) spread(next func(session, i int) []byte) int {
	var total atomic.Int64
	sessions := openMany(c.b, c.Addrs(), loadSessions)
	inParallel(c.b, sessions, func(index int, s *session) error {
		defer s.drop()
		answered, err := s.pipeline(inFlight, func(i int) []byte { return next(index, i) })
		total.Add(int64(answered))
		return err
	})
	return int(total.Load())
}

func inParallel(b *testing.B, sessions []*session, work func(int, *session) error) {
	var group sync.WaitGroup
	failures := make([]error, len(sessions))
	for i, s := range sessions {
		group.Go(func() { failures[i] = work(i, s) })
	}
	group.Wait()
	require.NoError(b, errors.Join(failures...))
}

// each sends requests 0 to count-1.
func (c *cluster) each(count int, request func(int) []byte) {
	c.spread(func(session, i int) []byte {
		if n := i*loadSessions + session; n < count {
			return request(n)
		}
		return nil
	})
}

// rate returns requests a second, of which so many in ten are reads.
func (c *cluster) rate(duration time.Duration, readsInTen int) float64 {
	var over atomic.Bool
	began := time.Now()
	defer time.AfterFunc(duration, func() { over.Store(true) }).Stop()
	return float64(c.load(readsInTen, &over)) / time.Since(began).Seconds()
}

func (c *cluster) load(readsInTen int, over *atomic.Bool) int {
	return c.spread(func(session, i int) []byte {
		at := (i*loadSessions + session) % len(c.reads)
		switch {
		case over.Load():
			return nil
		case i%10 < readsInTen:
			return c.reads[at]
		}
		return c.writes[at]
	})
}

// underWrites runs during beside the write load. It returns the load's rate,
// and the longest that a write sent on its own had to wait, in milliseconds.
func (c *cluster) underWrites(during func()) (rate, stall float64) {
	var over atomic.Bool
	var group sync.WaitGroup
	var failure error
	probe, began := open(c.b, c.Addrs()[0]), time.Now()
	group.Go(func() { rate = float64(c.load(0, &over)) / time.Since(began).Seconds() })
	group.Go(func() {
		for failure == nil && !over.Load() {
			stall = max(stall, millis(func() { failure = probe.call(c.writes[0]) }))
		}
	})
	func() {
		defer group.Wait()
		defer over.Store(true)
		during()
	}()
	require.NoError(c.b, failure)
	return rate, stall
}

func millis(run func()) float64 {
	began := time.Now()
	run()
	return float64(time.Since(began)) / float64(time.Millisecond)
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func medianOf(count int, measure func(i int) float64) float64 {
	samples := make([]float64, count)
	for i := range samples {
		samples[i] = measure(i)
	}
	return median(samples)
}

// memory returns VmRSS, or its peak VmHWM, in MiB.
func memory(b *testing.B, m *procs.Member, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.Process().Pid()))
	require.NoError(b, err)
	found := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	require.NotNil(b, found)
	kib, err := strconv.ParseFloat(string(found[1]), 64)
	require.NoError(b, err)
	return kib / 1024
}
