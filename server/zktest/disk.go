package zktest

import (
	"fmt"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

// Disk is what a member's disk holds.
type Disk struct {
	AcceptedEpoch uint32 // the highest that it has promised to follow
	CurrentEpoch  uint32 // the latest whose starting history it has stored in full
	Snapshot      Zxid   // zero if there is none
	Log           []Txn  // all that follows the snapshot
	Last          Zxid   // the end of the two
	Tree          Tree   // what they give when replayed to that end
}

// Txn is one entry of a log.
type Txn struct {
	Zxid  Zxid
	Op    Op
	Paths []string
}

// Disk is [Ensemble.Disk], with an error in place of a failed test.
func (c *Cluster) Disk(id int) (Disk, error) {
	m, err := c.findOne(id)
	if err != nil {
		return Disk{}, err
	}
	disk := m.fs()
	if m.mem != nil {
		disk = m.mem.Durable()
	}
	found, err := store.Inspect(store.Options{FS: disk, DataDir: m.dir})
	if err != nil {
		return Disk{}, fmt.Errorf("reading the disk of member %d: %w", id, err)
	}
	d := Disk{AcceptedEpoch: found.Epochs.Accepted, CurrentEpoch: found.Epochs.Current, Snapshot: Zxid(found.Snapshot), Last: Zxid(found.Last())}
	for _, entry := range found.Entries {
		txn, err := replay(found.Tree, entry)
		if err != nil {
			return Disk{}, fmt.Errorf("replaying txn %v of member %d: %w", entry.Zxid, id, err)
		}
		d.Log = append(d.Log, txn)
	}
	d.Tree = dump(found.Tree)
	return d, nil
}

func replay(t *tree.Tree, entry zab.Entry) (Txn, error) {
	var txn tree.Txn
	if ok, err := replica.DecodeTxn(tree.NewCodec(), entry, &txn); !ok {
		return Txn{Zxid: Zxid(entry.Zxid), Op: OpReconfig}, err
	}
	return Txn{Zxid: Zxid(entry.Zxid), Op: opOf(txn.Op), Paths: txn.Paths()}, t.Apply(entry.Zxid, &txn, &tree.Outcome{})
}

// Snapshot is [Ensemble.Snapshot], with an error in place of a failed test.
func (c *Cluster) Snapshot(id int) error {
	n, err := c.running(id)
	if err != nil {
		return err
	}
	var goal zab.Zxid
	n.Adjust(func(r *replica.Replica) { goal = r.RequestCheckpoint() })
	return c.await(func() string {
		if n.State().Checkpoint < goal {
			return fmt.Sprintf("member %d to store a snapshot of %v", id, goal)
		}
		return ""
	})
}
