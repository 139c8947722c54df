package tree

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/internal/zab"
)

// trial runs a leader beside the model, which is always as far as the planner.
type trial struct {
	*leader
	g        wiretest.Generator
	model    *model
	expected []Outcome // of the outstanding txns
	saved    *model    // while the tree is tentative, the state at Begin
	images   []openImage
}

type openImage struct {
	*Image
	read, want []zab.Block
}

func newTrial(t require.TestingT, intN func(int) int) *trial {
	l := newLeader(t, allRules())
	return &trial{leader: l, g: wiretest.Generator{IntN: intN}, model: newModel(l.tree)}
}

func (r *trial) expect(change func()) {
	r.model.at, r.model.out = moment{int64(r.planned), r.nowMs}, Outcome{}
	change()
	r.expected = append(r.expected, r.model.out)
}

func (r *trial) settle(count int) {
	for _, want := range r.expected[:count] {
		require.Equal(r.t, want, r.commit())
	}
	r.expected = r.expected[count:]
}

func (r *trial) step() {
	r.nowMs += int64(r.g.IntN(100_000))
	session := int64(1 + r.g.IntN(3))
	switch choice := r.g.IntN(32); {
	case choice == 31 || !r.model.sessions[session] && choice > 8:
		if r.model.sessions[session] {
			r.close(session)
		} else {
			r.open(session)
		}
		r.expect(func() { r.model.toggleSession(session) })
	case choice == 30:
		r.sweep()
	case choice == 29:
		r.toggleTentative()
	case choice == 28 && r.saved == nil:
		r.images = append(r.images, openImage{Image: r.tree.Image(), want: blocksOf(r.tree)})
	case choice == 27 && len(r.images) > 0:
		image := &r.images[r.g.IntN(len(r.images))]
		if b, ok := image.Next(); ok {
			image.read = append(image.read, b)
		}
	case choice >= 23:
		r.settle(r.g.IntN(len(r.expected) + 1))
	default:
		q := r.g.Write()
		r.write(session, q)
		r.expect(func() { r.model.write(caller(session), q) })
	}
}

func (r *trial) sweep() {
	listed, _ := r.planner.Sweepable(r.nowMs, "")
	spent := slices.DeleteFunc(r.model.paths(), func(path string) bool { return !r.model.spent(path, r.nowMs) || !r.tree.Has(path) })
	if len(r.outstanding) == 0 {
		require.ElementsMatch(r.t, spent, listed)
	}
	for _, path := range r.model.paths() {
		txn := r.planner.Sweep(r.planned+1, r.nowMs, path)
		require.Equal(r.t, r.model.spent(path, r.nowMs), txn != nil, path)
		if txn != nil {
			r.propose(txn)
			r.expect(func() { r.model.remove(path) })
		}
	}
}

func (r *trial) toggleTentative() {
	r.compare()
	switch {
	case r.saved == nil:
		r.saved = r.model.clone()
		r.tree.Begin()
	case r.g.IntN(3) == 2:
		r.saved = nil
		r.tree.Confirm()
	default:
		r.model, r.saved = r.saved, nil
		r.tree.Rollback()
		r.compare()
	}
}

func (r *trial) compare() {
	r.settle(len(r.expected))
	require.NoError(r.t, r.tree.Check())
	var want []NodeView
	owned := map[int64][]string{}
	for _, path := range r.model.paths() {
		n := r.model.nodes[path]
		want = append(want, n)
		owned[n.Stat.EphemeralOwner] = append(owned[n.Stat.EphemeralOwner], path)
		children, descendants := r.model.below(path)
		found, ok := r.tree.Lookup(path)
		require.True(r.t, ok, path)
		var names []string
		for name := range r.tree.Children(&found) {
			names = append(names, string(name))
		}
		require.Equal(r.t, children, names)
		require.Equal(r.t, descendants, r.tree.CountDescendants(&found))
	}
	require.Equal(r.t, want, slices.Collect(r.tree.Walk()))
	for id, open := range r.model.sessions {
		_, found := r.tree.Session(id)
		require.Equal(r.t, open, found)
		require.Equal(r.t, owned[id], r.tree.Ephemerals(id))
		require.Len(r.t, owned[id], r.tree.CountEphemerals(id))
	}
	future := &r.planner.future
	require.Zero(r.t, len(future.drafts)+len(future.sessions)+len(future.newEphemerals)+len(future.marks), "the planner leaks")
}

func (r *trial) finish() {
	r.compare()
	r.tree.Confirm()
	for _, image := range r.images {
		require.Equal(r.t, image.want, readRest(image.read, image.Image))
		image.Close()
	}
	loaded, err := load(blocksOf(r.tree))
	require.NoError(r.t, err)
	requireSame(r.t, r.tree, loaded)
	require.Equal(r.t, blocksOf(r.tree), blocksOf(loaded))
}

func TestTreeMatchesModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		// One seed a step: rapid shrinks by dropping steps, and its bias
		// towards small numbers stays out of the mix of requests.
		var rng *rand.Rand
		r := newTrial(t, func(n int) int { return rng.IntN(n) })
		for i, steps := range rapid.SliceOfN(rapid.SliceOf(rapid.Uint64()), 1, 100).Draw(t, "steps") {
			for j, seed := range steps {
				rng = rand.New(rand.NewPCG(seed, uint64(i<<16|j)))
				r.step()
			}
		}
		r.finish()
	})
}

func FuzzRequestSequence(f *testing.F) {
	f.Add([]byte("each of these bytes makes one choice, and a request takes about ten of them"))
	f.Fuzz(func(t *testing.T, choices []byte) {
		r := newTrial(t, func(n int) int {
			if len(choices) == 0 {
				return 0
			}
			choice := int(choices[0]) * max(1, n>>8) % n
			choices = choices[1:]
			return choice
		})
		for len(choices) > 0 {
			r.step()
		}
		r.finish()
	})
}

// The model leaves quotas out. What could go wrong with them is the planner's
// forecast of usage, so a leader with a backlog must decide as one without.
func TestBacklogDoesNotChangeOutcomes(t *testing.T) {
	refused := 0
	for seed := range uint64(30) {
		g := wiretest.Generator{IntN: rand.New(rand.NewPCG(seed, 0)).IntN}
		prompt, slow := newLeader(t, allRules()), newLeader(t, allRules())
		var want, got []Outcome
		for range 300 {
			session, requests := int64(1+g.IntN(3)), []wire.Part{g.Write()}
			if g.IntN(15) == 0 {
				requests = g.Quota()
			}
			if g.IntN(40) == 0 {
				prompt.close(session)
				prompt.open(session)
				want = append(want, prompt.commit(), prompt.commit())
				slow.close(session)
				slow.open(session)
			}
			for _, q := range requests {
				prompt.write(session, q)
				want = append(want, prompt.commit())
				slow.write(session, q)
			}
			for len(slow.outstanding) > 20+g.IntN(40) {
				got = append(got, slow.commit())
			}
		}
		for len(slow.outstanding) > 0 {
			got = append(got, slow.commit())
		}
		for i := range want {
			require.Equal(t, want[i], got[i], "seed %d", seed)
			if want[i].Code == wire.QuotaExceeded {
				refused++
			}
		}
		requireSame(t, prompt.tree, slow.tree)
	}
	require.Greater(t, refused, 50, "the workload hardly reaches a limit")
}
