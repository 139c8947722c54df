package tree

import (
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// A slice of a sweep is a few milliseconds of work: it looks at 16,000 nodes, or finds about
// a thousand to delete. Each of those also costs the length of its path.
const (
	sliceBudget = 512 << 10
	lookCost    = 32
	deleteCost  = 512
)

// Sweepable returns, sorted, the containers and TTL nodes whose time is up, in the slice that
// starts at from. The next starts at rest, which is empty after the last. The tree may change
// between slices. Outstanding proposals do not count until [Planner.Sweep].
func (p *Planner) Sweepable(nowMs int64, from string) (paths []string, rest string) {
	t, cost := p.future.tree, 0
	for r := range t.perishable.From(t.nodes.Below(from)) {
		if cost >= sliceBudget {
			return paths, string(t.nodes.Key(r))
		}
		cost += lookCost
		if d := t.nodes.Value(r).draft(); d.spent(nowMs) {
			path := string(t.nodes.Key(r))
			paths, cost = append(paths, path), cost+deleteCost+len(path)
		}
	}
	return paths, ""
}

// Sweep plans the removal of a sweepable node, or returns nil if it is one no longer.
func (p *Planner) Sweep(z zab.Zxid, nowMs int64, path string) *Txn {
	d := p.future.node(path)
	if !d.spent(nowMs) {
		return nil
	}
	txn := p.start(z, nowMs, 0, wire.OpDeleteContainer)
	txn.Changes = append(txn.Changes, Change{Op: wire.OpDelete, Path: path})
	p.unlink(path, d)
	return txn
}

func (d *draft) spent(nowMs int64) bool {
	return d.children == 0 && (d.kind == Container && d.creates != 0 || d.kind == TTL && nowMs-d.mtime > d.tenure)
}
