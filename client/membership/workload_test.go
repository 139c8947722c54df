package membership_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/membership"
	"github.com/zkd/zkd/server/zktest"
)

const workloadRows = 128

// workload fills a table, then races one writer against three readers, and compares every result
// with a model of the committed table.
type workload struct {
	t       *testing.T
	ctx     context.Context
	handles [2]*membership.Table
	point   bool // readers use ReadRow
	model   membership.Snapshot

	// disturb runs a step under a fault. It is nil on a healthy ensemble, which may cause no error.
	disturb  func(step func())
	failures *ct.Log[error]
}

func (w *workload) run() {
	w.failures = ct.NewLog[error](w.t)
	require.NoError(w.t, w.handles[0].Initialize(w.ctx))
	for n := 1; n <= workloadRows; n++ {
		r, table := row(n, membership.Joining), w.handles[n%2]
		after := membership.Snapshot{
			Version: w.model.Version + 1,
			Entries: append(slices.Clone(w.model.Entries), membership.Entry{Row: r, Heartbeat: r.StartTime}),
		}
		w.step(n%16 == 0, func() { w.write(table, n, after, func() error { return table.Insert(w.ctx, r, w.model.Version) }) })
		w.model = after
		require.Equal(w.t, only(after, n), w.mustRead(w.handles[1-n%2], n))
	}
	for round := range 6 {
		n, table := 1+round%2, w.handles[round%2]
		after, write := w.update(table, n, []membership.Status{membership.Active, membership.ShuttingDown, membership.Dead}[round/2])
		if round >= 4 {
			w.write(table, n, after, write)
			w.model = after
			after.Entries = after.Entries[1:] // row 1, and then row 2, is the first
			write = func() error { return table.Cleanup(w.ctx, cutoff()) }
		}
		w.step(true, func() { w.race(table, n, after, write) })
		w.model = after
		for _, handle := range w.handles {
			require.Equal(w.t, after, w.mustRead(handle, 0))
		}
	}
	assert.Len(w.t, w.model.Entries, workloadRows-2)
}

func (w *workload) step(disturbed bool, step func()) {
	if disturbed && w.disturb != nil {
		w.disturb(step)
	} else {
		step()
	}
}

func (w *workload) update(table *membership.Table, n int, status membership.Status) (membership.Snapshot, func() error) {
	after := membership.Snapshot{Version: w.model.Version + 1, Entries: slices.Clone(w.model.Entries)}
	e := &after.Entries[slices.IndexFunc(after.Entries, isRow(n))]
	e.Status = status
	e.ETag++
	return after, func() error { return table.Update(w.ctx, e.Row, e.ETag-1, after.Version-1) }
}

func (w *workload) race(table *membership.Table, n int, after membership.Snapshot, write func() error) {
	var wg sync.WaitGroup
	barrier := make(chan struct{})
	wg.Go(func() {
		<-barrier
		w.write(table, n, after, write)
	})
	for i, target := range []int{n, 3, workloadRows + 1} {
		if !w.point {
			target = 0
		}
		wg.Go(func() {
			<-barrier
			if got, err := w.read(w.handles[i%2], target); err == nil {
				assert.Contains(w.t, []membership.Snapshot{only(w.model, target), only(after, target)}, got)
			} else if w.tolerate(err) {
				assert.Zero(w.t, got)
			}
		})
	}
	close(barrier)
	wg.Wait()
}

// write repeats a write until it is known to have committed. With one writer, no conflict is true.
func (w *workload) write(table *membership.Table, n int, after membership.Snapshot, write func() error) {
	for {
		err := write()
		if err == nil || !w.tolerate(err) {
			return
		}
		got := w.mustRead(table, n)
		if assert.ObjectsAreEqual(only(after, n), got) {
			assert.ErrorIs(w.t, err, client.ErrUnknownOutcome, "it committed")
			return
		}
		if !assert.Equal(w.t, only(w.model, n), got) {
			return
		}
	}
}

// read reads row n, or all rows for 0.
func (w *workload) read(table *membership.Table, n int) (membership.Snapshot, error) {
	if n == 0 {
		return table.ReadAll(w.ctx)
	}
	return table.ReadRow(w.ctx, row(n, "").Address)
}

func (w *workload) mustRead(table *membership.Table, n int) membership.Snapshot {
	for {
		if got, err := w.read(table, n); err == nil || !w.tolerate(err) {
			return got
		}
	}
}

func (w *workload) tolerate(err error) bool {
	w.failures.Add(err)
	explicit := errors.Is(err, client.ErrConnectionLost) || errors.Is(err, client.ErrSessionLost)
	return assert.True(w.t, w.disturb != nil && explicit && !errors.Is(err, membership.ErrConflict), "unexpected: %v", err)
}

func isRow(n int) func(membership.Entry) bool {
	address := row(n, "").Address
	return func(e membership.Entry) bool { return e.Address == address }
}

func only(table membership.Snapshot, n int) membership.Snapshot {
	if n == 0 {
		return table
	}
	one := membership.Snapshot{Version: table.Version}
	if i := slices.IndexFunc(table.Entries, isRow(n)); i >= 0 {
		one.Entries = table.Entries[i : i+1]
	}
	return one
}

func eachVariant(t *testing.T, runs int, test func(t *testing.T, point bool, seed uint64)) {
	for variant, name := range []string{"whole table", "point reads"} {
		for run := range runs {
			t.Run(fmt.Sprint(name, " ", run), func(t *testing.T) { test(t, variant == 1, uint64(2*run+variant)) })
		}
	}
}

func runHealthy(t *testing.T, point bool, connect func(...func(*client.Config)) *ct.Client) {
	logged := ct.NewLog[string](t)
	withLog := func(cfg *client.Config) { cfg.Logger = slog.New(ct.Handler(logged.Add)) }
	a, b := connect(withLog), connect(withLog)
	w := workload{t: t, ctx: ct.Context(t), point: point, handles: [2]*membership.Table{open(t, a.Client), open(t, b.Client)}}
	w.run()
	for _, c := range []*ct.Client{a, b} {
		c.Close()
		c.AwaitEvent(client.Closed)
		assert.Equal(t, []client.EventType{client.Connected, client.Closed}, c.EventTypes())
	}
	assert.Equal(t, slices.Repeat([]string{"session state changed"}, 4), logged.AwaitLen(4), "a retry would be logged")
}

func TestWorkloadOnOneServer(t *testing.T) {
	eachVariant(t, 1, func(t *testing.T, point bool, _ uint64) {
		ct.Run(t, func(t *testing.T, e *ct.Env) { runHealthy(t, point, e.Connect) })
	})
}

func TestWorkloadOnThreeMembers(t *testing.T) {
	eachVariant(t, 3, func(t *testing.T, point bool, _ uint64) {
		ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
			next := 0
			runHealthy(t, point, func(options ...func(*client.Config)) *ct.Client {
				follower := e.Addr(e.Followers()[next]) // two of them, so that each read needs its Sync
				next++
				return ct.Attach(t, e, append(options, func(cfg *client.Config) { cfg.Servers = follower })...)
			})
		})
	})
}

func TestWorkloadUnderFaults(t *testing.T) {
	eachVariant(t, 1, func(t *testing.T, point bool, seed uint64) {
		ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
			w := workload{
				t: t, ctx: ct.Context(t), point: point, disturb: disturber(e, seed),
				handles: [2]*membership.Table{open(t, ct.Attach(t, e).Client), open(t, ct.Attach(t, e).Client)},
			}
			w.run()
			assert.ErrorIs(t, errors.Join(w.failures.All()...), client.ErrUnknownOutcome, "the faults were felt")
		})
	})
}

// disturber strikes each step in the middle of a request, with every fault in turn.
func disturber(e *zktest.Ensemble, seed uint64) func(step func()) {
	killLeader := func() {
		leader := e.Leader()
		e.PowerCut(leader)
		e.Restart(leader)
	}
	expireAll := func() {
		for _, s := range e.Sessions() {
			e.ExpireSession(s.ID)
		}
	}
	faults := []struct {
		action zktest.Action
		then   func()
	}{
		{zktest.LoseReply(), func() {}},
		{zktest.Hold(), killLeader},
		{zktest.LoseReply(), killLeader},
		{zktest.Hold(), expireAll},
	}
	rng, steps := rand.New(rand.NewPCG(seed, 0)), 0
	rng.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return func(step func()) {
		fault, match := faults[steps%len(faults)], zktest.Match{Op: zktest.OpMulti}
		if steps++; steps > workloadRows/16 && rng.IntN(3) > 0 { // the rounds, which have readers
			match = zktest.Match{Op: zktest.OpGetData, Path: heartbeatPath(3)}
		}
		f := e.Once(match, fault.action)
		var wg sync.WaitGroup
		wg.Go(step)
		e.Await(f)
		fault.then()
		e.Release(f)
		wg.Wait()
	}
}
