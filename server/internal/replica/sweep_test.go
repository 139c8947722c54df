package replica

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

func (c *client) makeMany(count int, parts func(path string) []wire.Part) {
	var all []wire.Part
	for i := range count {
		all = append(all, parts(fmt.Sprintf("/%x-%05d", c.welcome.Session, i))...)
	}
	for some := range slices.Chunk(all, 600) {
		require.Equal(c.m.c.t, wire.OK, c.do(wiretest.Multi(some...)))
	}
}

func withTTL(ttl time.Duration) func(string) []wire.Part {
	return func(path string) []wire.Part {
		return []wire.Part{wiretest.CreateTTL(path, wire.ModeTTL, ttl.Milliseconds())}
	}
}

func emptiedContainer(path string) []wire.Part {
	return []wire.Part{wiretest.Create(path, "", wire.ModeContainer), create(path + "/a"), wiretest.Delete(path+"/a", -1)}
}

func sweepingSoon(cfg *Config) { cfg.SweepInterval = time.Second }

// clientNodes leaves out the server's own.
func (m *member) clientNodes() int { return m.Tree().Totals().Nodes - 4 }

func TestAWriteOvertakesALongSweep(t *testing.T) {
	const due = 3000
	for name, kind := range map[string]func(string) []wire.Part{"ttl": withTTL(time.Millisecond), "container": emptiedContainer} {
		t.Run(name, func(t *testing.T) {
			m := standalone(t, sweepingSoon)
			writer := m.connect()
			writer.makeMany(due, kind)
			m.c.now, m.diskHeld = m.c.now.Add(time.Second), true
			m.c.tick(5) // a slow disk must not let slices pile up
			writer.send(set("/", ""))
			m.diskHeld = false
			m.c.runUntil(func() bool { return len(writer.frames) > 0 })
			require.InDelta(t, due-1000, m.clientNodes(), 100)
			m.c.settle()
			require.Zero(t, m.clientNodes(), "the rest waits for no tick")
		})
	}
}

func TestASweepGetsPastNodesThatAreNotDue(t *testing.T) {
	m := standalone(t, sweepingSoon)
	writer := m.connect()
	writer.makeMany(17_000, withTTL(time.Hour))
	require.Equal(t, wire.OK, writer.do(wiretest.CreateTTL("/z", wire.ModeTTL, 1)))
	for _, left := range []bool{true, false} {
		m.c.now = m.c.now.Add(time.Second) // the next sweep is due, and must not send this one back to the top
		m.c.tick(1)
		require.Equal(t, left, m.Tree().Has("/z"))
	}
	m.c.now = m.c.now.Add(time.Hour)
	m.Sweep()
	require.EqualValues(t, m.Status().Applied+17_000, m.Status().Quorum.Proposed)
}

func TestSessionsThatLapseTogetherEndOverSeveralTicks(t *testing.T) {
	m := standalone(t)
	for range 3 {
		m.connect().makeMany(expiriesPerTick/2, func(path string) []wire.Part { return []wire.Part{ephemeral(path)} })
	}
	m.c.tick(1)
	m.c.now = m.c.now.Add(time.Minute)
	for _, left := range []int{1, 0} {
		m.c.tick(1)
		require.Equal(t, left, m.Tree().Totals().Sessions)
	}
}
