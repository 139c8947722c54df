package store

import (
	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
)

// LoadSnapshot verifies the snapshot at z and builds its tree. One batch of blocks is parsed
// while the one before is added.
func LoadSnapshot(o Options, z zab.Zxid) (*tree.Tree, snapshot.Info, error) {
	r, err := snapshot.Open(o.FS, o.DataDir, z)
	if err != nil {
		return nil, snapshot.Info{}, err
	}
	defer func() { _ = r.Close() }()

	loader, current, ahead := tree.NewLoader(), new(batch), new(batch)
	ahead.read(r, loader)
	for err == nil && ahead.err == nil && ahead.count > 0 {
		current, ahead = ahead, current
		o.both(func() { err = current.addTo(loader) }, func() { ahead.read(r, loader) })
	}
	if err == nil && ahead.err != nil {
		return nil, snapshot.Info{}, ahead.err
	}
	var t *tree.Tree
	if err == nil {
		t, err = loader.Finish()
	}
	if err != nil {
		return nil, snapshot.Info{}, &format.DamageError{File: snapshot.Path(o.DataDir, z), Reason: "its blocks make no tree: " + err.Error()}
	}
	return t, r.Info(), nil
}

// batchBlocks is enough work to be worth waking another core for.
const batchBlocks = 16

type batch struct {
	blocks [batchBlocks]tree.Parsed
	count  int
	err    error
}

func (b *batch) read(r *snapshot.Reader, loader *tree.Loader) {
	for b.count = 0; b.count < len(b.blocks); b.count++ {
		block, more, err := r.Next()
		b.err = err
		if !more {
			return
		}
		loader.Parse(block, &b.blocks[b.count])
	}
}

func (b *batch) addTo(loader *tree.Loader) (err error) {
	for i := 0; i < b.count && err == nil; i++ {
		err = loader.AddParsed(&b.blocks[i])
	}
	return err
}

func (o Options) both(first, second func()) {
	if o.Both != nil {
		o.Both(first, second)
		return
	}
	first()
	second()
}
