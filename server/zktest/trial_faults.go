package zktest

import (
	"slices"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
	"github.com/zkd/zkd/server/internal/netio"
	"github.com/zkd/zkd/server/internal/replica"
)

// aftermath is the part of a fault that outlasts its step. It is called under gate.mu, so that no
// frame slips past what it sets up. What it returns may wait.
//
// Controls fail there only if the run is over, or if its scenario has taken the quorum away.
// Neither is the program's fault, so their errors are dropped.
type aftermath func() (rest func())

// plan says how a fault is brought about. Either result may be zero.
func (t *trial) plan(kind explore.Fault, p *proxy, x *exchange) (Action, aftermath) {
	switch kind {
	case explore.LostReply:
		return LoseReply(), nil
	case explore.Expiry:
		return Drop(), t.expiry(x.Session)
	case explore.LostReplyExpiry:
		return LoseReply(), t.expiry(x.Session)
	case explore.LeaderChange:
		when := After
		if x.Op == OpEvent {
			when = Before
		}
		return when(func(Request) {
			t.changeLeader()
			p.update(p.sever)
		}), nil
	case explore.ShortOutage, explore.LongOutage:
		return Action{}, t.outage(x.Client, x.Session, kind == explore.LongOutage)
	default: // Drop, and MissedEvent, which drops an event
		return Drop(), nil
	}
}

// expiry ends a session without the wait for its timeout, and keeps the order of events that the
// wait would bring. A real client knows that it has lost its session, or may have, before anyone
// else can act on that. Locks rest on this: without it every correct lock would have two holders.
func (t *trial) expiry(session int64) aftermath {
	// How long the client has, to tell its program what it heard.
	const headStart = 50 * time.Millisecond
	c, timeout := t.cluster, t.timeouts[session]
	return func() func() {
		if t.doomed[session] {
			return func() {}
		}
		t.doomed[session] = true
		c.excuse(timeout)
		knock := c.newInterception(Match{Op: OpConnect, Session: session}, Hold())
		knock.name = ""
		c.gate.addLocked(knock)
		return func() {
			select {
			case <-knock.struck: // the client has noticed the break
			case <-time.After(timeout):
			case <-c.ctx.Done():
			}
			hush := c.newFault("hush all clients")
			hush.link = hushes
			c.gate.add(hush)
			defer hush.lift()
			t.expire(session)
			knock.lift()
			_ = c.await(func() string { return c.gate.handshakeOf(session) })
			netio.Sleep(c.ctx, headStart)
		}
	}
}

// handshakeOf names a session's handshake if one is still to be answered.
func (g *gate) handshakeOf(session int64) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	for p := range g.proxies {
		if p.session == session && p.readErr == nil && p.isBusy() {
			return "the answer to a handshake"
		}
	}
	return ""
}

// outage starves a client for a little less, or a little more, than its session's timeout.
func (t *trial) outage(client string, session int64, long bool) aftermath {
	c, whom, length := t.cluster, Match{Client: client}, t.timeouts[session]*9/10
	if client == "" {
		whom.Session = session
	}
	if long {
		length = t.timeouts[session] * 11 / 10
	}
	return func() func() {
		c.excuse(length)
		silence := c.newStarvation(whom)
		c.gate.addLocked(silence)
		return func() {
			defer silence.lift()
			// The timeout is to run from now, not from the client's last ping.
			t.renew(session)
			netio.Sleep(c.ctx, length)
			c.gate.note(session, "the network is back")
			if long {
				t.expire(session) // in case the leader is late
			} else {
				t.renew(session) // so that a client which pauses between attempts is still in time
			}
		}
	}
}

func (t *trial) expire(session int64) {
	_ = t.cluster.throughLog(func(r *replica.Replica) { r.Expire(session) })
}

func (t *trial) renew(session int64) {
	if leader := t.cluster.look().leader(); leader != nil {
		leader.node.Adjust(func(r *replica.Replica) { r.Renew([]int64{session}) })
	}
}

// changeLeader takes the turn, so that neither a second election nor the scenario's own Stop
// comes between its choice of a member and that member's victory.
func (t *trial) changeLeader() {
	c := t.cluster
	_ = c.exclusively(func() error {
		all := c.look()
		leader := all.leader()
		next := slices.IndexFunc(all, func(v view) bool { return leader != nil && v.Mode == "follower" && v.follows(leader) && v.live() })
		if next < 0 {
			return nil
		}
		return c.Elect(all[next].id)
	})
}
