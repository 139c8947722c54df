package sim

import (
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
)

// runAlone starts a stopped member with no other in its configuration, and cuts
// the power a few writes later. That is no part of the ensemble's history, so it
// takes no time and the checker does not watch. It reports whether the member
// promised an epoch.
func (m *member) runAlone(standalone bool) (promised bool) {
	m.w.logf("%v runs alone", m)
	cfg := m.config()
	cfg.Standalone = standalone
	if standalone {
		cfg.Quorum.ID = pick(m.w.rng, 0, m.id) // it needs no myid
	}
	cfg.Quorum.Members = []zab.Member{{ID: cfg.Quorum.ID}}
	disk, recovered, err := m.openStore(cfg)
	must(err)
	r, err := replica.New(cfg, recovered)
	must(err)
	for writes := m.w.rng.IntN(10); writes > 0; {
		effect, ok := r.Next()
		if !ok && !r.CanPropose() {
			break
		}
		if !ok {
			r.Write(wire.OpCreate, wire.CreateRequest{Path: "/alone-", ACL: wire.OpenACL(), Mode: wire.ModeSequential}.Append(nil))
		}
		if write, ok := effect.Quorum.(quorum.Write); ok {
			result, err := disk.Perform(write, func(quorum.Append) error { return nil })
			must(err)
			r.Written(result)
			writes--
		}
	}
	m.disk.PowerCut(nil)
	left, err := store.InspectLog(m.storeOptions(m.disk))
	must(err)
	return left.Epochs.Accepted > recovered.Epochs.Accepted
}
