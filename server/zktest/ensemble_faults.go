package zktest

import "time"

// Partition splits the members into groups that cannot reach each other, in
// place of any earlier partition. Those not named form one more group. Links
// across it break at once. Clients still reach every member.
func (e *Ensemble) Partition(groups ...[]int) {
	e.t.Helper()
	e.check("Partition", e.Cluster.Partition(groups...))
}

// Isolate cuts each of the members off from all the others, on top of any partition.
func (e *Ensemble) Isolate(ids ...int) {
	e.t.Helper()
	e.check("Isolate", e.Cluster.Isolate(ids...))
}

// Silence is a one-way partition: what one member sends another no longer
// arrives, and neither is told. They find out after [PeerTimeout]. If Heal comes
// first, the bytes arrive late, as TCP would deliver them.
func (e *Ensemble) Silence(from, to int) {
	e.t.Helper()
	e.check("Silence", e.Cluster.Silence(from, to))
}

// DelayLink holds back all that one member sends another by at least d.
func (e *Ensemble) DelayLink(from, to int, d time.Duration) {
	e.t.Helper()
	e.check("DelayLink", e.Cluster.DelayLink(from, to, d))
}

// Heal undoes Partition, Isolate, Silence and DelayLink.
func (e *Ensemble) Heal() {
	e.t.Helper()
	e.check("Heal", e.Cluster.Heal())
}

// Once does something to the next request that fits. Where several faults fit,
// the oldest strikes. If it never strikes, the test's log says so; see [Strict].
func (e *Ensemble) Once(m Match, a Action) *Fault {
	e.t.Helper()
	return resultOf(e.intercept(e, m, a, true)).orFail(e, "Once")
}

// Always does something to every request that fits, until the fault is released.
func (e *Ensemble) Always(m Match, a Action) *Fault {
	e.t.Helper()
	return resultOf(e.intercept(e, m, a, false)).orFail(e, "Always")
}

// Disconnect closes the connection of a session, waiting for there to be one.
// It fails for a session that the ensemble does not have. The session stays, and its client may reconnect at once.
func (e *Ensemble) Disconnect(session int64) {
	e.t.Helper()
	e.check("Disconnect", e.Cluster.Disconnect(session))
}

// Refuse disconnects a session's client, and hangs up on its attempts to
// reconnect until the fault is released. The session expires if that takes too long.
func (e *Ensemble) Refuse(session int64) *Fault {
	e.t.Helper()
	return resultOf(e.Cluster.Refuse(session)).orFail(e, "Refuse")
}

// Starve silently drops all that a session's client sends and is sent, on its
// present connection and any new one, until the fault is released. Release
// closes the connections that lost something.
func (e *Ensemble) Starve(session int64) *Fault {
	e.t.Helper()
	return resultOf(e.Cluster.Starve(session)).orFail(e, "Starve")
}

// Record starts a recording. It sees requests before any fault does.
func (e *Ensemble) Record(m Match) *Recording {
	e.t.Helper()
	return resultOf(e.startRecording(e, m)).orFail(e, "Record")
}

// AwaitRequests returns a recording's requests once there are at least n.
func (e *Ensemble) AwaitRequests(r *Recording, n int) []Request {
	e.t.Helper()
	return resultOf(e.Cluster.AwaitRequests(r, n)).orFail(e, "AwaitRequests")
}

// Await returns once the fault has struck: a request or a member is held, a
// reply is lost, an fsync has failed and stopped its member, and so on.
func (e *Ensemble) Await(f *Fault) {
	e.t.Helper()
	e.check("Await", e.Cluster.Await(f))
}

// Release ends a fault, and lets go of whatever it holds.
func (e *Ensemble) Release(f *Fault) {
	e.t.Helper()
	e.check("Release", e.Cluster.Release(f))
}

// HoldFsync keeps each fsync of a member's log from returning, until the fault
// is released. It outlasts restarts.
func (e *Ensemble) HoldFsync(id int) *Fault {
	e.t.Helper()
	return resultOf(e.Cluster.HoldFsync(id)).orFail(e, "HoldFsync")
}

// FailFsync makes the next fsync of a member's log fail, which stops the member.
func (e *Ensemble) FailFsync(id int) *Fault {
	e.t.Helper()
	return resultOf(e.Cluster.FailFsync(id)).orFail(e, "FailFsync")
}

// FillDisk makes every write to a member's disk fail for lack of space, until
// the fault is released. The first one stops the member.
func (e *Ensemble) FillDisk(id int) *Fault {
	e.t.Helper()
	return resultOf(e.Cluster.FillDisk(id)).orFail(e, "FillDisk")
}

// DamageLog flips a byte of the oldest txn that a stopped member would read
// from its log, as a rotting disk might. The member finds out when it starts.
func (e *Ensemble) DamageLog(id int) {
	e.t.Helper()
	e.check("DamageLog", e.Cluster.DamageLog(id))
}

// Disk returns what a power cut would leave of a member's disk now. With the
// Dir option it cannot tell what was fsynced, and returns what the files hold.
func (e *Ensemble) Disk(id int) Disk {
	e.t.Helper()
	return resultOf(e.Cluster.Disk(id)).orFail(e, "Disk")
}

// Snapshot makes a running member store a snapshot of all that it has committed.
func (e *Ensemble) Snapshot(id int) {
	e.t.Helper()
	e.check("Snapshot", e.Cluster.Snapshot(id))
}

// HoldAt pauses a member the next time that it reaches a step, even if that is
// after a restart. While it is held, look at it with Disk, DumpMember and
// Status; then Release the fault, or Crash the member, or cut its power.
func (e *Ensemble) HoldAt(id int, step Step) *Fault {
	e.t.Helper()
	return resultOf(e.Cluster.HoldAt(id, step)).orFail(e, "HoldAt")
}

// LastSync returns the latest sync that a member finished as a follower.
func (e *Ensemble) LastSync(id int) Sync {
	e.t.Helper()
	return resultOf(e.Cluster.LastSync(id)).orFail(e, "LastSync")
}
