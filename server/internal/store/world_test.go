package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

// world is a store, and what its member has been told and has promised.
type world struct {
	t       *testing.T
	opts    Options
	store   *Store
	history []zab.Entry // from the very start; the disk may hold any prefix...
	acked   int         // ...that has this many
	epochs  zab.Epochs  // acknowledged
	epoch   uint32
}

func newMemWorld(t *testing.T) (*world, *vfs.Mem) {
	disk := vfs.NewMem()
	return newWorld(t, Options{FS: disk, DataDir: "/data", LogDir: "/log"}), disk
}

func newWorld(t *testing.T, o Options) *world {
	o.SegmentBytes, o.KeepSnapshots, o.Rand = 250, 2, rand.New(rand.NewPCG(1, 1))
	return &world{t: t, opts: o}
}

func (w *world) zxid(count int) zab.Zxid {
	if count == 0 {
		return 0
	}
	return w.history[count-1].Zxid
}

func (w *world) propose(count int) []zab.Entry {
	for range count {
		prev := w.zxid(len(w.history))
		z := max(prev+1, zab.MakeZxid(w.epoch, 1))
		create := tree.Change{Op: wire.OpCreate, Path: "/" + z.String(), ACL: wire.OpenACL(), Version: int32(len(w.history) + 1)}
		data := tree.NewCodec().Append(nil, &tree.Txn{Op: wire.OpCreate, Changes: []tree.Change{create}})
		w.history = append(w.history, zab.Entry{Zxid: z, Prev: prev, Data: data})
	}
	return w.history[len(w.history)-count:]
}

func (w *world) replay(t *tree.Tree, entries []zab.Entry) *tree.Tree {
	for _, e := range entries {
		var txn tree.Txn
		require.NoError(w.t, tree.NewCodec().Decode(e.Data, &txn))
		require.NoError(w.t, t.Apply(e.Zxid, &txn, &tree.Outcome{}))
	}
	return t
}

func (w *world) blocks(count int) func() (zab.Block, bool, error) {
	image := w.replay(tree.New(), w.history[:count]).Image()
	return func() (zab.Block, bool, error) {
		b, ok := image.Next()
		return b, ok, nil
	}
}

func (w *world) open() (err error) {
	w.store, _, err = Open(w.opts)
	return err
}

func (w *world) close() error { return w.store.Close() }

func (w *world) sync() error { return w.store.Sync() }

// stop is a clean one.
func (w *world) stop() error {
	return errors.Join(w.store.Finish(w.zxid(max(0, w.acked-5))), w.store.Close())
}

func (w *world) newEpoch() error {
	w.epoch++
	next := zab.Epochs{Accepted: w.epoch, PromisedTo: 1, Current: w.epoch, Standing: zab.Intact}
	err := w.store.StoreEpochs(next)
	if err == nil {
		w.epochs = next
	}
	return err
}

// write logs two entries. The marker stays far enough behind for truncate.
func (w *world) write() error {
	marker := w.zxid(max(0, w.acked-5))
	err := errors.Join(w.store.Write(w.propose(2), marker), w.store.Sync())
	if err == nil {
		w.acked = len(w.history)
	}
	return err
}

// truncate cuts across a segment boundary, into the middle of a batch.
func (w *world) truncate() error {
	w.acked -= 5
	err := w.store.Truncate(w.zxid(w.acked))
	if err == nil {
		w.history = w.history[:w.acked]
	}
	return err
}

func (w *world) checkpoint() error {
	_, err := w.store.Checkpoint(w.zxid(w.acked), []byte(fmt.Sprint("members at ", w.zxid(w.acked))), w.blocks(w.acked))
	return err
}

func (w *world) snap() error {
	w.propose(3)
	z := w.zxid(len(w.history))
	if err := w.store.BeginReceive(z, []byte(fmt.Sprint("members at ", z))); err != nil {
		return err
	}
	next := w.blocks(len(w.history))
	for b, more, _ := next(); more; b, more, _ = next() {
		if err := w.store.Receive(b); err != nil {
			return err
		}
	}
	_, _, err := w.store.Install()
	if err == nil {
		w.acked = len(w.history)
	}
	return err
}

func run(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// live rolls segments, truncates, checkpoints, purges, restarts and installs a SNAP.
func (w *world) live() error {
	return run(w.open, w.newEpoch, w.write, w.write, w.checkpoint, w.write, w.write, w.write, w.write,
		w.newEpoch, w.truncate, w.write, w.checkpoint, w.write, w.stop, w.open, w.write, w.checkpoint,
		w.newEpoch, w.snap, w.write, w.write, w.write, w.checkpoint, w.write, w.write, w.write, w.stop)
}

// prefix checks that r is an exact prefix of the history, and returns its length.
func (w *world) prefix(r Recovered) int {
	w.t.Helper()
	count := 0
	for w.zxid(count) != r.Last() {
		count++
		require.LessOrEqual(w.t, count, len(w.history), "%v is not in the history", r.Last())
	}
	require.Equal(w.t, w.replay(tree.New(), w.history[:count]).Digest(), w.replay(r.Tree, r.Entries).Digest())
	require.True(w.t, r.Snapshot <= r.Marker && r.Marker <= r.Last())
	if r.Snapshot != 0 {
		require.Equal(w.t, fmt.Sprint("members at ", r.Snapshot), string(r.Membership))
	}
	return count
}

// reopen opens the store, and checks that Inspect foretold the result.
func (w *world) reopen() Recovered {
	w.t.Helper()
	foretold, err := Inspect(w.opts)
	require.NoError(w.t, err)
	var r Recovered
	w.store, r, err = Open(w.opts)
	require.NoError(w.t, err)
	foretold.Tree = r.Tree
	if r.Forked { // only a start draws the new id
		foretold.Forked, foretold.Epochs.Ensemble, foretold.Epochs.Provisional = true, r.Epochs.Ensemble, false
	}
	require.Equal(w.t, foretold, r)
	return r
}

var standalone = &Seat{Members: []zab.Member{{}}, Standalone: true}
