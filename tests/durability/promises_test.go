package durability

import (
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// This file says what must be durable when each message leaves. The labels are
// those of docs/sync.md.

func (c *checker) toPeer(peer int, m zab.Message) {
	accepted, current := c.disk().epochs()
	switch body := m.Body.(type) {
	case zab.LeaderInfo:
		c.offers[attempt{c.now.member, peer, m.Attempt}] = body.Epoch
		c.promise(leaderInfo, accepted >= body.Epoch, "the accepted epoch") // D1
	case zab.AckEpoch:
		epoch, offered := c.offers[attempt{peer, c.now.member, m.Attempt}]
		c.require(offered, "%s answers no %s", ackEpoch, leaderInfo)
		c.promise(ackEpoch, accepted >= epoch, "the accepted epoch") // D4
		c.promise(ackEpoch, current >= body.Current, "the current epoch")
		c.promiseEntry(ackEpoch, body.Last) // D0
	case zab.NewLeader:
		c.promise(newLeader, current >= body.Epoch, "the current epoch") // D2
	case zab.AckNewLeader:
		c.promiseEntry(ackNewLeader, body.Last)                             // D5, D6
		c.promise(ackNewLeader, current >= body.Epoch, "the current epoch") // D7
	case zab.Ack:
		c.promiseEntry(ack, body.Last) // D8
	case zab.Commit:
		c.promiseQuorum(commit, body.Committed) // D3
	case zab.UpToDate:
		c.promiseQuorum(commit, body.Committed)
	case zab.Diff:
		c.seen[diffSync]++
	case zab.SnapEnd:
		c.seen[snapSync]++
	}
}

func (c *checker) toClient(r wire.Reply) {
	if r.Zxid > 0 {
		c.told = append(c.told, zab.Zxid(r.Zxid))
		c.promiseQuorum(reply, zab.Zxid(r.Zxid))
	}
}

// toNewClient knows a session's entry by the password, as the response has no
// zxid. So it is for new sessions only: an old one's entry may be long purged.
func (c *checker) toNewClient(r wire.ConnectResponse) {
	if r.Session != 0 {
		c.promise(newSession, c.onQuorum(func(h history) bool {
			z, logged := h.entryWith(r.Password[:])
			return logged && h.reaches(z)
		}), "its entry on a quorum")
	}
}

func (c *checker) promiseEntry(e event, z zab.Zxid) {
	c.promise(e, c.disk().history().reaches(z), "entry "+z.String())
}

func (c *checker) promiseQuorum(e event, z zab.Zxid) {
	c.promise(e, c.onQuorum(func(h history) bool { return h.reaches(z) }), "entry "+z.String()+" on a quorum")
}

func (c *checker) promise(e event, durable bool, what string) {
	c.seen[e]++
	c.require(durable, "%s leaves too soon: a power cut could still take %s", e, what)
}

func (c *checker) onQuorum(holds func(history) bool) bool {
	holders := 0
	for _, d := range c.disks {
		if holds(d.history()) {
			holders++
		}
	}
	return holders > len(c.disks)/2
}
