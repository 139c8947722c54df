package zktest

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/netio"
)

const (
	lengthSize = 4
	// maxAhead is how many bytes the proxy reads ahead of the member.
	maxAhead = 4 << 20
)

var errSevered = errors.New("connection closed by zktest")

// proxy is a client's connection as a member sees it. It reads ahead in a
// goroutine of its own, so that requests are recorded, and pings pass, while an
// earlier request is held.
type proxy struct {
	net.Conn
	gate   *gate
	member int
	pump   sync.WaitGroup
	reply  []byte // the part of a frame that the member has written so far

	// gate.mu guards the rest.
	changed   sync.Cond
	pumping   bool
	unframed  bool   // the bytes are not requests, and pass as they are
	greeted   bool   // the handshake has arrived
	welcomed  uint64 // orders the handshakes that succeeded; zero before
	session   int64
	inbox     []*exchange // not yet read by the member
	ahead     int         // their bytes
	unread    []byte      // what is left of the one that it is reading
	pending   []*exchange // not yet answered
	readErr   error
	deadline  time.Time
	now       time.Time // read once a round, so that a delay cannot end between a check and the wait
	dismissed bool      // the member is closing the connection
	starved   bool
	severed   bool
}

// exchange is one request on its way.
type exchange struct {
	frame     []byte
	xid       int32
	op        Op
	fault     *Fault // may be nil
	notBefore time.Time
	recorded  []recorded
}

func (x *exchange) action() actionKind {
	if x.fault == nil {
		return pass
	}
	return x.fault.action.kind
}

// finish tells the recordings that the request is no longer waiting.
func (x *exchange) finish(answered bool, code Code) {
	for _, at := range x.recorded {
		at.recording.waiting--
		if answered {
			request := &at.recording.requests[at.index]
			request.Answered, request.Code = time.Now(), code
		}
	}
}

// splitFrame returns the first frame with its length, if it is all there.
func splitFrame(data []byte) (frame []byte, ok bool) {
	if len(data) < lengthSize || uint64(len(data)-lengthSize) < uint64(binary.BigEndian.Uint32(data)) {
		return nil, false
	}
	return data[:lengthSize+binary.BigEndian.Uint32(data)], true
}

func (p *proxy) runPump() {
	var in netio.Buffer
	for err := error(nil); err == nil; {
		err = in.Fill(p.Conn)
		p.gate.mu.Lock()
		if p.readErr == nil {
			in.Consume(p.take(in.Bytes()))
		}
		if p.readErr == nil && err != nil {
			p.readErr = err
			p.gate.changes.notify()
		}
		p.changed.Broadcast()
		for p.ahead > maxAhead && p.readErr == nil {
			p.changed.Wait()
		}
		err = p.readErr
		p.gate.mu.Unlock()
	}
}

// take queues the whole frames in data, and returns how many bytes they were.
func (p *proxy) take(data []byte) (taken int) {
	for rest := data; len(rest) > 0; rest = data[taken:] {
		// The member answers a four-letter word, and refuses a length out of bounds.
		p.unframed = p.unframed || len(rest) >= lengthSize && int64(binary.BigEndian.Uint32(rest)) > int64(p.gate.maxFrameSize)
		if p.unframed {
			p.enqueue(&exchange{frame: slices.Clone(rest)})
			return len(data)
		}
		frame, ok := splitFrame(rest)
		if !ok {
			break
		}
		p.arrive(slices.Clone(frame))
		taken += len(frame)
	}
	return taken
}

func (p *proxy) enqueue(x *exchange) {
	p.inbox = append(p.inbox, x)
	p.ahead += len(x.frame)
}

func (p *proxy) arrive(frame []byte) {
	x, request := &exchange{frame: frame}, Request{Member: p.member}
	if !p.greeted {
		hello, _ := wire.ParseConnectRequest(frame[lengthSize:])
		p.greeted, p.session, request.Op = true, hello.Session, OpConnect
	} else if q, err := wire.ParseRequest(frame[lengthSize:]); err == nil {
		x.xid, request.Op, request.Paths = q.Xid, opOf(q.Op), q.Paths()
	}
	if p.starve() {
		return
	}
	request.Session, x.op = p.session, request.Op
	x.recorded, x.fault = p.gate.record(&request), p.gate.claim(&request)
	if x.op == OpPing {
		x.xid = wire.XidPing
	}
	switch x.action() {
	case fail:
		// A request that changes nothing keeps the place in line, and its reply is rewritten.
		x.frame = wire.AppendRequest(nil, x.xid, wire.OpWhoAmI, nil)
	case delay:
		x.notBefore = time.Now().Add(x.fault.action.delay)
		x.fault.strike()
	case hold:
		x.fault.strike()
	case pass, drop, loseReply:
	}
	p.enqueue(x)
	p.pending = append(p.pending, x)
}

func (p *proxy) starve() bool {
	f := p.gate.starver(p.session)
	if f != nil {
		p.starved = true
		f.strike()
	}
	return f != nil
}

// Read gives the member the requests that are free to go.
func (p *proxy) Read(b []byte) (n int, err error) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	if !p.pumping {
		p.pumping = true
		p.pump.Go(p.runPump)
	}
	for {
		p.now = time.Now()
		if !p.deadline.IsZero() && !p.now.Before(p.deadline) {
			return 0, os.ErrDeadlineExceeded
		}
		for n < len(b) && (len(p.unread) > 0 || p.release(n == 0)) {
			copied := copy(b[n:], p.unread)
			n, p.unread = n+copied, p.unread[copied:]
		}
		if n > 0 {
			p.changed.Broadcast()
			return n, nil
		}
		if p.readErr != nil {
			return 0, p.readErr
		}
		p.wait()
	}
}

// release moves the next request that is free to go into unread. One that is to
// be dropped waits until the member has taken those before it.
func (p *proxy) release(mayDrop bool) bool {
	if len(p.inbox) == 0 || p.severed {
		return false
	}
	i := 0
	if p.inbox[0].isWaiting(p.now) {
		i = slices.IndexFunc(p.inbox, func(x *exchange) bool { return x.op == OpPing && !x.isWaiting(p.now) })
		if i < 0 || p.welcomed == 0 {
			return false
		}
	}
	x := p.inbox[i]
	if x.action() == drop {
		if mayDrop {
			p.sever()
			x.fault.strike()
		}
		return false
	}
	if i == 0 {
		p.inbox[0], p.inbox = nil, p.inbox[1:]
	} else {
		p.inbox = slices.Delete(p.inbox, i, i+1)
	}
	p.ahead -= len(x.frame)
	p.unread, x.frame = x.frame, nil
	return true
}

func (x *exchange) isWaiting(now time.Time) bool {
	kind := x.action()
	return (kind == hold || kind == delay && now.Before(x.notBefore)) && !x.fault.isReleased()
}

// wait waits for a change, the read deadline, or the end of a delay.
func (p *proxy) wait() {
	until := p.deadline
	for _, x := range p.inbox {
		if x.action() == delay && x.isWaiting(p.now) && (until.IsZero() || x.notBefore.Before(until)) {
			until = x.notBefore
		}
	}
	if !until.IsZero() {
		defer time.AfterFunc(time.Until(until), p.wake).Stop()
	}
	p.changed.Wait()
}
