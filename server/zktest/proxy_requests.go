package zktest

import (
	"encoding/binary"
	"os"
	"slices"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/netio"
)

// pumpIn fills the inbox from the client.
func (p *proxy) pumpIn() {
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
		for p.inbox.bytes > maxAhead && p.readErr == nil {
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
			p.post(&p.inbox, &exchange{}, slices.Clone(rest), false)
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

func (p *proxy) arrive(frame []byte) {
	var request Request
	var xid int32
	if !p.greeted {
		hello, _ := wire.ParseConnectRequest(frame[lengthSize:])
		p.greeted, p.session, request.Op = true, hello.Session, OpConnect
	} else if q, err := wire.ParseRequest(frame[lengthSize:]); err == nil {
		xid = q.Xid
		request.fill(q)
	}
	x := p.admit(request)
	if x == nil {
		return
	}
	if x.xid = xid; x.Op == OpPing {
		x.xid = wire.XidPing
	}
	if x.fault != nil && x.fault.action.kind == fail {
		// A request that changes nothing keeps the place in line, and its reply is rewritten.
		frame = wire.AppendRequest(nil, x.xid, wire.OpWhoAmI, nil)
	}
	p.pending = append(p.pending, x)
	p.post(&p.inbox, x, frame, false)
}

// Read gives the member the requests that are free to go.
func (p *proxy) Read(b []byte) (n int, err error) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	if !p.pumping {
		p.pumping = true
		p.pumps.Go(p.pumpIn)
		p.pumps.Go(p.pumpOut)
	}
	for {
		now := time.Now() // once a round, so that a delay cannot end between a check and the wait
		if !p.deadline.IsZero() && !now.Before(p.deadline) {
			return 0, os.ErrDeadlineExceeded
		}
		for n < len(b) && (len(p.unread) > 0 || p.release(now, n == 0)) {
			copied := copy(b[n:], p.unread)
			n, p.unread = n+copied, p.unread[copied:]
		}
		if n > 0 {
			p.changed.Broadcast()
			return n, nil
		}
		// A client's hanging up travels behind what it sent, but does not wait for what is held.
		if p.severed || p.readErr != nil && (len(p.inbox.parcels) == 0 || !p.inbox.parcels[0].isUnderWay(now)) {
			return 0, p.readErr
		}
		p.wait(earlier(p.deadline, p.inbox.nextAlarm(now)))
	}
}

// release moves the next request that is free to go into unread. One that is to
// be dropped waits until the member has taken those before it.
func (p *proxy) release(now time.Time, mayDrop bool) bool {
	if p.severed {
		return false
	}
	if p.blocker == nil {
		p.callBack(&p.inbox, now)
	}
	k := p.inbox.next(now, p.blocker != nil)
	if k == nil {
		return false
	}
	if k.action.kind == cut {
		if mayDrop {
			p.sever()
			k.strike()
		}
		return false
	}
	if f := k.fault; f != nil && f.action.onReply && f.action.kind != cut && k.Op != OpPing {
		p.blocker = k.exchange
	}
	p.inbox.remove(k)
	p.unread, k.taken = k.frame, true
	return true
}
