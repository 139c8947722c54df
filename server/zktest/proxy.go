package zktest

import (
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	lengthSize = 4
	// maxAhead is how many bytes may wait in each lane.
	maxAhead = 4 << 20
)

var errSevered = errors.New("connection closed by zktest")

// proxy is a client's connection as a member sees it. It reads and writes the real one on two
// goroutines of its own, so that frames are recorded, and pings pass, while another is held.
type proxy struct {
	net.Conn
	gate   *gate
	member int
	client string
	pumps  sync.WaitGroup

	// gate.mu guards the rest.
	changed   sync.Cond
	pumping   bool
	unframed  bool   // the bytes are not requests, and pass as they are
	greeted   bool   // the handshake has arrived
	welcomed  uint64 // orders the handshakes that succeeded; zero before
	session   int64
	inbox     lane
	unread    []byte      // what is left of the frame that the member is reading
	pending   []*exchange // not yet answered by the member
	blocker   *exchange   // its reply is to be held, and later requests must not be applied meanwhile
	reply     []byte      // the part of a frame that the member has written so far
	outbox    lane
	writing   bool
	readErr   error
	writeErr  error
	deadline  time.Time
	dismissed bool // the member is closing the connection
	parted    bool // the client has asked to close its session
	starved   bool
	severed   bool
}

// splitFrame returns the first frame with its length, if it is all there.
func splitFrame(data []byte) (frame []byte, ok bool) {
	if len(data) < lengthSize || uint64(len(data)-lengthSize) < uint64(binary.BigEndian.Uint32(data)) {
		return nil, false
	}
	return data[:lengthSize+binary.BigEndian.Uint32(data)], true
}

// admit shows a request or an event to the timeline, the recordings and the faults. It returns
// nil for one that vanishes.
func (p *proxy) admit(r Request) *exchange {
	g := p.gate
	r.Client, r.Session, r.Member, r.Received = p.client, p.session, p.member, time.Now()
	x := &exchange{Request: r}
	if r.Op != OpPing {
		x.line = g.timeline.add(&line{at: r.Received, client: p.client, session: p.session, text: r.describe()})
	}
	g.activity.stir(r.Op)
	if p.linkFault(starves) == nil {
		if x.fault = g.claim(&x.Request); g.trial != nil {
			x.fault = g.trial.meet(p, x)
		}
	}
	if p.starve(x) {
		return nil
	}
	x.recorded = g.record(r)
	return x
}

// starve reports whether a fault swallows the connection's frames, as it then has x's.
func (p *proxy) starve(x *exchange) bool {
	f := p.linkFault(starves)
	if f != nil {
		p.starved = true
		f.strike()
		x.finish(false)
	}
	return f != nil
}

func (p *proxy) linkFault(trouble linkTrouble) *Fault {
	for _, f := range p.gate.faults {
		if f.link == trouble && f.match.isFrom(p.client, p.session) {
			return f
		}
	}
	return nil
}

// post puts a frame of x in a lane, with the delays that it is to suffer.
func (p *proxy) post(l *lane, x *exchange, frame []byte, isReply bool) {
	k := &parcel{exchange: x, frame: frame, slowed: p.linkFault(slows), arrives: time.Now()}
	if k.slowed != nil {
		k.arrives = k.arrives.Add(k.slowed.latency)
		k.slowed.strike()
	}
	if x.fault != nil && x.fault.action.onReply == isReply {
		k.action = x.fault.action
	}
	if k.action.kind == hold || k.action.kind == delay {
		x.strike()
	}
	l.push(k)
}

func (x *exchange) strike() {
	if x.line != nil && x.line.fault == "" {
		x.line.fault = x.fault.name
	}
	x.fault.strike()
}

// callBack starts the callback of a lane's first parcel, if it has one and its time has come.
func (p *proxy) callBack(l *lane, now time.Time) {
	if len(l.parcels) == 0 {
		return
	}
	k := l.parcels[0]
	if k.action.kind != call || k.calling || k.isUnderWay(now) || l == &p.inbox && p.pending[0] != k.exchange {
		return
	}
	k.calling = true
	k.strike()
	request := k.Request
	p.gate.workers.Go(func() {
		defer p.update(func() { k.called = true }) // also if the callback ends its goroutine, as t.Fatal does
		(*k.action.callback)(request)
	})
}

// wait waits for a change, or for a time that is not zero.
func (p *proxy) wait(until time.Time) {
	if !until.IsZero() {
		defer time.AfterFunc(time.Until(until), func() { p.update(func() {}) }).Stop()
	}
	p.changed.Wait()
}

func (p *proxy) update(change func()) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// sever makes the member see a broken connection, which it then closes.
func (p *proxy) sever() {
	p.severed, p.readErr, p.writeErr, p.unread = true, errSevered, errSevered, nil
	p.changed.Broadcast()
}

func (p *proxy) isOpen() bool {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	_, open := p.gate.proxies[p]
	return open
}

// SetReadDeadline is how a member begins to close a connection. The pumps have no read deadline.
func (p *proxy) SetReadDeadline(t time.Time) (err error) {
	p.update(func() {
		p.deadline, p.dismissed = t, true
		if !p.pumping { // the member may be in the TLS handshake below
			err = p.Conn.SetReadDeadline(t)
		}
	})
	return err
}

// SetDeadline is how a member aborts a connection.
func (p *proxy) SetDeadline(t time.Time) error {
	_ = p.SetReadDeadline(t)
	p.update(p.sever)
	return p.SetWriteDeadline(t)
}

func (p *proxy) Close() error {
	err := p.Conn.Close()
	p.update(func() {
		p.sever()
		for _, x := range p.pending {
			x.finish(false)
		}
		for _, k := range p.outbox.parcels {
			k.finish(false)
		}
		p.pending, p.inbox, p.outbox = nil, lane{}, lane{}
		if _, open := p.gate.proxies[p]; open && p.welcomed > 0 && !p.parted {
			p.gate.timeline.add(&line{at: time.Now(), client: p.client, session: p.session, text: "disconnected"})
			p.gate.activity.leave(p.session)
		}
		delete(p.gate.proxies, p)
	})
	p.pumps.Wait()
	p.gate.changes.notify()
	return err
}
