package sim

import (
	"time"

	"github.com/zkd/zkd/internal/wire"
)

const (
	persistent          wire.CreateMode = 0
	ephemeral           wire.CreateMode = 1
	ephemeralSequential wire.CreateMode = 3
)

// work keeps a client busy at random until the run calms down.
func (r *run) work(c *client) {
	if r.calm {
		return
	}
	r.after(r.between(r.thinkTime/4, 2*r.thinkTime), func() { r.work(c) })
	switch conn := c.conn; {
	case conn == nil:
		c.connect(r.serverFor(c))
	case r.now-conn.active > r.sessionTimeout/2 && (!conn.ready || len(conn.pending) > 0):
		c.lose()
	case !conn.ready || len(conn.pending) > 8:
	case !c.onlyReads && r.oneIn(40):
		r.wander(c)
	default:
		for range pick(r.rng, 1, 1, 1, 2, 4) {
			r.request(c)
		}
	}
}

// serverFor seats readers at the leader, where they notice if it goes on
// answering after it has been deposed.
func (r *run) serverFor(c *client) *member {
	if leader := r.leader(); c.onlyReads && leader != nil && !r.oneIn(4) {
		return leader
	}
	return pick(r.rng, r.members...)
}

// wander ends a connection or a session in one of the ways that clients do.
func (r *run) wander(c *client) {
	switch r.rng.IntN(4) {
	case 0:
		c.call(wire.OpCloseSession, "", false, nil)
	case 1:
		c.forgetSession()
	default: // with a write that is still on its way
		c.conn.lag = r.between(0, 30*time.Millisecond)
		c.set(r.somePath())
		if r.oneIn(2) {
			c.vanish()
		}
		c.connect(pick(r.rng, r.members...))
	}
}

func (r *run) somePath() string { return pick(r.rng, "/a", "/b", "/c") }

func (r *run) request(c *client) {
	path := r.somePath()
	if r.lull || c.onlyReads || r.oneIn(2) {
		r.readRequest(c, path)
		return
	}
	remove := wire.VersionRequest{Path: path, Version: pick(r.rng, int32(-1), 0, 1)}
	switch r.rng.IntN(8) {
	case 0, 1:
		c.create(path, pick(r.rng, persistent, persistent, ephemeral))
	case 2:
		c.create("/lock-", ephemeralSequential)
	case 3:
		c.call(wire.OpDelete, path, false, remove.Append(nil))
	case 4:
		other := c.createRequest(r.somePath(), pick(r.rng, persistent, ephemeral))
		multi := wire.MultiRequest{{Op: wire.OpCheck, Body: &remove}, {Op: wire.OpDelete, Body: &remove}, {Op: wire.OpCreate, Body: &other}}
		c.call(wire.OpMulti, path, false, multi.Append(nil))
	default:
		c.set(path)
	}
}

func (r *run) readRequest(c *client, path string) {
	switch r.rng.IntN(16) {
	case 0:
		c.call(wire.OpAddWatch, "/", false, wire.AddWatchRequest{Path: "/", Mode: wire.WatchRecursive}.Append(nil))
	case 1, 2:
		c.call(wire.OpExists, path, true, wire.ReadRequest{Path: path, Watch: true}.Append(nil))
	case 3, 4:
		c.read("/", r.oneIn(2))
	case 5, 6, 7, 8, 9:
		c.sync()
		c.read(path, false)
	case 10:
		c.ping()
	default:
		c.read(path, r.oneIn(2))
	}
}
