package sim

import (
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// watchModel works out which events a client is owed. At each reply, those it
// has received must be exactly the ones owed up to that reply's zxid: none
// lost, none twice, none overtaken.
type watchModel struct {
	armed     []string // a child watch for the root, a data watch for the rest
	awaited   []string // exists watches on missing nodes
	recursive bool     // on the root
	checked   zab.Zxid
	received  []change
}

func (c *client) onEvent(reply wire.Reply) {
	kind, path, err := wire.ParseEvent(reply.Body)
	if err != nil {
		violate("watches", "%s got a malformed event: %v", c.name, err)
	}
	c.w.logf("%s is told: %s %v", c.name, path, kind)
	z := zab.Zxid(max(reply.Zxid, 0)) // a catch-up event has none
	if z != 0 {
		c.see(z)
	}
	c.watches.received = append(c.watches.received, change{z, kind, path})
	c.w.reached.hit(watchFired)
}

func (m *watchModel) replied(c *client, q *call) {
	if q.op == wire.OpSetWatches {
		m.expect(c, m.missed(c, q.zxid), q.zxid)
	} else {
		m.expect(c, m.fired(c, q.zxid), q.zxid)
	}
	switch {
	case q.op == wire.OpAddWatch:
		m.recursive = true
	case !q.watch:
	case q.code == wire.OK:
		m.armed = with(m.armed, q.path)
	case q.op == wire.OpExists:
		m.awaited = with(m.awaited, q.path)
	}
}

func (m *watchModel) expect(c *client, owed []change, upTo zab.Zxid) {
	if !slices.Equal(m.received, owed) {
		violate("watches", "between %v and %v, %s got %v and was owed %v", m.checked, upTo, c.name, m.received, owed)
	}
	m.received, m.checked = m.received[:0], upTo
}

func (m *watchModel) fired(c *client, upTo zab.Zxid) (owed []change) {
	for _, ch := range c.w.check.changesIn(m.checked, upTo) {
		ofChildren := ch.kind == wire.EventChildrenChanged
		oneShot := ofChildren == (ch.path == "/") && (take(&m.armed, ch.path) || take(&m.awaited, ch.path))
		if oneShot || m.recursive && !ofChildren {
			owed = append(owed, ch)
		}
	}
	return owed
}

// missed returns the catch-up events, in the order in which restore listed the watches.
func (m *watchModel) missed(c *client, upTo zab.Zxid) (owed []change) {
	changes := c.w.check.changesIn(m.checked, upTo)
	for _, path := range slices.Clone(m.armed) {
		if !slices.ContainsFunc(changes, func(ch change) bool { return ch.path == path }) {
			continue
		}
		kind := wire.EventDataChanged
		if path == "/" {
			kind = wire.EventChildrenChanged
		} else if c.w.check.answerAt(path, upTo).code == wire.NoNode {
			kind = wire.EventDeleted
		}
		take(&m.armed, path)
		owed = append(owed, change{0, kind, path})
		c.w.reached.hit(watchCaughtUp)
	}
	return owed
}

// disconnected drops the watches whose missed changes the protocol cannot replay.
func (m *watchModel) disconnected(c *client) {
	if len(m.received) > 0 {
		m.expect(c, m.fired(c, c.lastSeen), c.lastSeen)
	}
	m.awaited, m.recursive = nil, false
}

func (m *watchModel) restore(c *client) {
	request := wire.SetWatchesRequest{Zxid: int64(c.lastSeen), Data: []string{}, Exist: []string{}, Child: []string{}}
	if take(&m.armed, "/") {
		request.Child = []string{"/"}
	}
	request.Data = append(request.Data, m.armed...)
	m.armed = append(m.armed, request.Child...)
	if len(m.armed) > 0 {
		c.call(wire.OpSetWatches, "", false, request.Append(nil))
	}
}

func with(set []string, path string) []string {
	if slices.Contains(set, path) {
		return set
	}
	return append(set, path)
}

func take(set *[]string, path string) bool {
	at := slices.Index(*set, path)
	if at >= 0 {
		*set = slices.Delete(*set, at, at+1)
	}
	return at >= 0
}
