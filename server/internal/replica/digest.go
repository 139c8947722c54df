package replica

import "github.com/zkd/zkd/internal/zab"

const digestTicks = 10

// shareDigest lets followers check their trees against the leader's. Equal logs must give
// equal trees, and without this a bug or bad memory that broke that would go unseen.
func (r *Replica) shareDigest() {
	if r.lead.ticks++; r.lead.ticks < digestTicks {
		return
	}
	r.lead.ticks, r.lead.shared = 0, r.applied
	for _, follower := range r.node.Status().Followers {
		r.tell(follower.ID, digestAt{r.applied, r.tree.Digest()})
	}
}

// act keeps the leader's digest until this tree reaches the same zxid.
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
