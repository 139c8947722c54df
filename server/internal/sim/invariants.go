package sim

import (
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
)

// witness is what the checker knows of one member.
type witness struct {
	view        store.Recovered // its disk, as a power cut would leave it
	viewVersion uint64
	offered     uint32 // the epoch that its leader last named
	elected     bool   // its latest role is to lead

	harm

	heard     []int64 // sessions whose requests it has taken since its last tick
	reporting []int64 // and those that it is about to tell the leader of
}

// started compares what a member recovered with what its disk held.
func (c *checker) started(m *member, recovered *store.Recovered) {
	m.heard, m.reporting = nil, nil
	switch {
	case m.exiled:
		return
	case m.damaged:
		c.startedAfterHarm(m, recovered)
	case c.losesStanding(&m.view, recovered):
		violate("recovery", "%v quarantined itself after a mere crash: %v", m, recovered.Damage)
	}
	c.diskChanged(m)
	if recovered.Last() != m.view.Last() || recovered.Epochs != m.view.Epochs { // D0
		violate("I8", "%v recovered %v and %+v, but only %v and %+v are durable",
			m, recovered.Last(), recovered.Epochs, m.view.Last(), m.view.Epochs)
	}
}

// losesStanding allows for a founder that the history began without.
func (c *checker) losesStanding(was, now *store.Recovered) bool {
	if was.Epochs.Standing != zab.Intact || now.Epochs.Standing == zab.Intact {
		return false
	}
	// A power cut may tear the second copy of the very epochs that say so.
	lostData := slices.ContainsFunc(now.Damage, func(err error) bool { return !strings.Contains(err.Error(), "epochs.b is damaged") })
	return lostData || !was.Epochs.Provisional || !c.beganWithout(was)
}

// beganWithout reports whether a disk missed the epoch in which the history began, or has
// since synced with a leader that had none of it and tried to begin another.
func (c *checker) beganWithout(disk *store.Recovered) bool {
	if c.chosen == 0 {
		return true
	}
	began := c.path(0, c.chosen)[0].Zxid.Epoch()
	return disk.Epochs.Current < began || disk.Epochs.Current > began && disk.Last() == 0
}

// diskChanged reads a member's disk anew, and checks I2, I3, I5, I7 and I9 on it.
func (c *checker) diskChanged(m *member) {
	if m.damaged || m.disk.Version() == m.viewVersion {
		return
	}
	view, err := store.InspectLog(m.storeOptions(m.disk.Durable()))
	if err != nil {
		violate("recovery", "a power cut would leave %v unable to start: %v", m, err)
	}
	if c.losesStanding(&m.view, &view) {
		violate("I3", "a power cut would leave %v damaged: %v", m, view.Damage)
	}
	was, epochs, last := m.view.Epochs, view.Epochs, view.Last()
	m.view, m.viewVersion = view, m.disk.Version()

	if last != 0 && c.entries[last] == nil || len(view.Entries) > 0 && view.Entries[0].Prev != view.Snapshot {
		violate("I3", "%v's log, from %v to %v, is no part of any history", m, view.Snapshot, last)
	}
	if epochs.Accepted < was.Accepted || epochs.Current < was.Current {
		violate("I2", "%v's epochs fell from %+v to %+v", m, was, epochs)
	}
	if was.Standing != zab.Intact && epochs.Standing == zab.Intact {
		c.checkNoPromiseIsForgotten(m)
	}
	if m.intact() {
		c.checkIntactDisk(m, epochs, last)
	}
	if !c.isChosen(view.Snapshot) || !c.isChosen(view.Marker) || view.Marker > last {
		violate("I9", "%v stores snapshot %v and marker %v, with %v chosen", m, view.Snapshot, view.Marker, c.chosen)
	}
	c.checkDurability()
}

func (c *checker) checkIntactDisk(m *member, epochs zab.Epochs, last zab.Zxid) {
	m.promise = epochs
	if max(epochs.Current, last.Epoch()) > epochs.Accepted {
		violate("I2", "%v has epochs %+v and a log up to %v", m, epochs, last)
	}
	if c.pledges[epochs.Accepted] == nil {
		c.pledges[epochs.Accepted] = make([]zab.ID, len(c.w.members)+1)
	}
	c.pledges[epochs.Accepted][m.id] = epochs.PromisedTo
	if epochs.Current != epochs.Accepted || epochs.Current == 0 {
		return
	}
	e := c.epochs[epochs.Current]
	if e == nil || last != e.start && last.Epoch() != e.number {
		violate("I7", "%v claims epoch %d with a log that ends at %v", m, epochs.Current, last)
	}
	c.held(e, m, last)
}

// effect checks what a member is about to do.
func (c *checker) effect(m *member, effect replica.Effect) {
	if m.exiled {
		if r, ok := effect.Quorum.(quorum.Report); ok && (r.Event == quorum.Elected || r.Event == quorum.LeaderChosen) {
			violate("I16", "%v holds another ensemble's data, and takes part in this one: %v", m, r)
		}
		return
	}
	if effect.Checkpoint != nil {
		c.mustBeChosen(m, "takes a checkpoint at", effect.Checkpoint.Zxid)
		c.checkHeader(m, effect.Checkpoint.Zxid, effect.Checkpoint.Membership)
	}
	if effect.Stream != nil {
		c.mustBeChosen(m, "streams its tree at", m.replica.Status().Applied)
	}
	c.timeHolds(m, effect.Quorum)
	switch e := effect.Quorum.(type) {
	case quorum.Send:
		c.sending(m, e.Message.Body)
	case quorum.Append:
		c.sawEntries(m, e.Entries)
	case quorum.StoreEpochs:
		if m.elected && e.Epochs.Current > m.view.Epochs.Current {
			c.passedDiscovery(m, e.Epochs.Current)
		}
	case quorum.Serve:
		m.behind = false
		if e.Leader == m.id {
			c.established(c.epochs[e.Epoch])
		}
	case quorum.Halt:
		m.heard, m.reporting = nil, nil
	case quorum.Step:
		m.lost = m.lost && e != quorum.UpToDate
	case quorum.Report:
		m.elected = e.Event == quorum.Elected || m.elected && e.Event != quorum.ElectionStarted
		if e.Event == quorum.RoleEnded && m.status.Tentative {
			c.w.reached.hit(rolledBack)
		}
	}
}

func (c *checker) established(e *epoch) {
	c.mustBeChosen(e.leader, "is established at", e.start)
	e.established, e.servedAt = true, e.leader.listened()
	c.checkCompleteness(e)
}

func (c *checker) mustBeChosen(m *member, action string, z zab.Zxid) {
	if !c.isChosen(z) {
		violate("I9", "%v %s %v, with %v chosen", m, action, z, c.chosen)
	}
}

// checkHeader is I10 for the membership that goes with a snapshot.
func (c *checker) checkHeader(m *member, z zab.Zxid, header []byte) {
	membership, err := zab.DecodeMembership(header)
	if want := c.entries[z].membership; err != nil || membership.Version != want {
		violate("I10", "%v's snapshot at %v has the membership of %v, not of %v", m, z, membership.Version, want)
	}
}

func (c *checker) sending(m *member, body zab.Body) {
	durable := m.view.Epochs
	switch b := body.(type) {
	case zab.Notice:
		if m.lost && b.Epochs.Standing == zab.Intact {
			violate("I14", "%v lost state, but offers its vote", m)
		}
	case zab.LeaderInfo:
		if durable.Accepted != b.Epoch {
			violate("I8", "%v offers epoch %d, with %d stored", m, b.Epoch, durable.Accepted)
		}
	case zab.AckEpoch:
		if durable.Accepted != m.offered {
			violate("I8", "%v promises epoch %d, with %d stored", m, m.offered, durable.Accepted)
		}
	case zab.AckNewLeader:
		c.checkAck(m, b.Last)
		if applied := m.replica.Status().Applied; applied != b.Last {
			violate("I8", "%v acknowledges NEWLEADER at %v, with its tree at %v", m, b.Last, applied)
		}
		c.checkTree(m, b.Last)
	case zab.Ack:
		c.checkAck(m, b.Last)
	case zab.Diff:
		c.sawEntries(m, b.Entries)
	case zab.Propose:
		c.sawEntries(m, b.Entries)
	case zab.SnapBegin:
		c.mustBeChosen(m, "sends a snapshot at", b.Zxid)
		c.checkHeader(m, b.Zxid, b.Membership)
	case zab.UpToDate:
		c.mustBeChosen(m, "sends UPTODATE at", b.Committed)
	case zab.Commit:
		c.mustBeChosen(m, "commits", b.Committed)
	}
}

func (c *checker) checkAck(m *member, z zab.Zxid) {
	if !c.contains(m.view.Last(), z) || m.view.Epochs.Current != m.offered {
		violate("I8", "%v acknowledges %v in epoch %d, with %v and epoch %d durable",
			m, z, m.offered, m.view.Last(), m.view.Epochs.Current)
	}
}

// settled checks a member that has nothing left to do.
func (c *checker) settled(m *member) {
	was, now := m.status, m.replica.Status()
	m.status = now
	if m.exiled {
		return
	}
	if now.Waiting > was.Waiting {
		c.w.reached.hit(waitedForRoom)
	}
	if now.Waiting > 0 && !now.Serving {
		violate("I12", "%v keeps %d writes for another leader than theirs", m, now.Waiting)
	}
	if !m.replica.Listening() {
		c.w.reached.hit(stoppedListening)
	}
	c.w.reached.holds(m, was.Holds, now.Holds)
	committed := now.Quorum.Committed
	c.mustBeChosen(m, "has committed", committed)
	if committed < was.Quorum.Committed || !c.contains(m.view.Last(), committed) ||
		m.view.Marker > max(committed, m.view.Snapshot) {
		violate("I9", "%v has committed %v, after %v, with marker %v and a log up to %v",
			m, committed, was.Quorum.Committed, m.view.Marker, m.view.Last())
	}
	syncing := now.Quorum.Role == zab.Following && !now.Serving
	if now.Applied < committed || now.Applied > committed && !syncing || !c.contains(m.view.Last(), now.Applied) {
		violate("I10", "%v is %v with its tree at %v, %v committed and a log up to %v",
			m, now.Quorum.Role, now.Applied, committed, m.view.Last())
	}
	c.checkTree(m, now.Applied)
	if now.Quorum.Membership.Version.Counter() > 1 && now.Quorum.Membership.Version > was.Quorum.Membership.Version {
		c.w.reached.hit(reconfigured)
	}
}

// checkTree is I10.
func (c *checker) checkTree(m *member, applied zab.Zxid) {
	want, known := c.digests[applied]
	if !known {
		want = replay(c.path(0, applied)).Digest()
		c.digests[applied] = want
	}
	if m.replica.Tree().Digest() != want {
		violate("I10", "%v's tree at %v is not what a replay gives", m, applied)
	}
}
