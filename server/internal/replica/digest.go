package replica

import "github.com/zkd/zkd/internal/zab"

// shareDigest lets followers check their trees against the leader's.
func (r *Replica) shareDigest() {
	const everyTicks = 10
	if r.lead.ticks++; r.lead.ticks%everyTicks != 0 {
		return
	}
	for _, follower := range r.node.Status().Followers {
		r.tell(follower.ID, digestAt{r.applied, r.tree.Digest()})
	}
}

func (n digestAt) act(r *Replica, from zab.ID) {
	// Keeping the older of two means that a lagging follower still reaches one.
	if from == r.leader && r.expected.zxid <= r.applied {
		r.expected = n
		r.checkDigest()
	}
}

func (r *Replica) checkDigest() {
	if r.expected.zxid == r.applied && r.expected != (digestAt{}) && r.expected.digest != r.tree.Digest() {
		r.failf("the tree at %v has digest %016x, but that of leader %d has %016x: compare the members' data, and wipe the one that is wrong",
			r.applied, r.tree.Digest(), r.leader, r.expected.digest)
	}
}
