package zktest

import (
	"net"
	"slices"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// Write takes the member's frames into the outbox.
func (p *proxy) Write(b []byte) (int, error) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	for p.outbox.bytes > maxAhead && p.writeErr == nil {
		p.changed.Wait()
	}
	if p.writeErr != nil {
		return 0, p.writeErr
	}
	defer p.changed.Broadcast()
	if !p.greeted {
		p.post(&p.outbox, &exchange{}, slices.Clone(b), true)
		return len(b), nil
	}
	p.reply = append(p.reply, b...)
	for frame, ok := splitFrame(p.reply); ok; frame, ok = splitFrame(p.reply) {
		p.reply = p.reply[len(frame):]
		p.depart(frame)
	}
	if len(p.reply) == 0 {
		p.reply = nil
	}
	return len(b), nil
}

func (p *proxy) depart(frame []byte) {
	if len(p.pending) > 0 && p.pending[0].Op == OpConnect {
		p.answer(p.pending[0], frame, p.noteWelcome(p.pending[0], frame[lengthSize:]))
		return
	}
	reply, _ := wire.ParseReply(frame[lengthSize:])
	i := slices.IndexFunc(p.pending, func(x *exchange) bool { return x.xid == reply.Xid && x.taken })
	switch {
	case reply.Xid == wire.XidEvent:
		event, path, _ := wire.ParseEvent(reply.Body)
		if x := p.admit(Request{Op: OpEvent, Paths: []string{path}, Event: event.String()}); x != nil {
			p.post(&p.outbox, x, frame, false)
		}
	case i < 0:
		p.post(&p.outbox, &exchange{}, frame, true)
	default:
		x := p.pending[i]
		if x.fault != nil && x.fault.action.kind == fail {
			reply.Code = wire.Code(x.fault.action.code)
			frame = wire.AppendReply(nil, reply.Xid, reply.Zxid, reply.Code, nil)
			x.strike()
		}
		x.Code = Code(reply.Code)
		p.parted = p.parted || x.Op == OpCloseSession && x.Code == OK
		p.answer(x, frame, describeReply(x.Op, reply))
	}
}

// noteWelcome learns the connection's session from the answer to its handshake, and describes that.
func (p *proxy) noteWelcome(x *exchange, payload []byte) string {
	g := p.gate
	g.activity.comeBack(x.Session)
	welcome, _ := wire.ParseConnectResponse(payload)
	if welcome.Session == 0 {
		x.Code = SessionExpired
		return "the session has expired"
	}
	g.handshakes++
	p.session, p.welcomed, x.line.session = welcome.Session, g.handshakes, welcome.Session
	timeout := time.Duration(welcome.TimeoutMs) * time.Millisecond
	if g.trial != nil {
		g.trial.timeouts[p.session] = timeout
	}
	g.changes.notify()
	return describeWelcome(x.Session, welcome.Session, timeout)
}

func (p *proxy) answer(x *exchange, frame []byte, result string) {
	p.pending = remove(p.pending, x)
	if x.line != nil {
		x.line.result, x.line.code = result, x.Code
	}
	if !p.starve(x) {
		p.post(&p.outbox, x, frame, true)
	}
}

// pumpOut empties the outbox to the client.
func (p *proxy) pumpOut() {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	for p.writeErr == nil {
		now := time.Now()
		out := p.gather(now)
		if len(out) == 0 {
			if p.writeErr == nil {
				p.wait(p.outbox.nextAlarm(now))
			}
			continue
		}
		p.writing = true
		p.gate.mu.Unlock()
		_, err := p.Conn.Write(out)
		p.gate.mu.Lock()
		if p.writing = false; err != nil {
			p.sever()
		}
		p.changed.Broadcast()
	}
}

// gather returns the frames that are free to go. One that is to be lost waits until those
// before it are written.
func (p *proxy) gather(now time.Time) (out []byte) {
	hushed := p.linkFault(hushes) != nil
	for k := p.outbox.next(now, hushed); k != nil; k = p.outbox.next(now, hushed) {
		if k.action.kind == cut {
			if len(out) == 0 {
				p.sever()
				k.strike()
			}
			return out
		}
		p.outbox.remove(k)
		if p.blocker == k.exchange {
			p.blocker = nil
		}
		k.finish(true)
		if k.Op == OpConnect {
			p.gate.changes.notify()
		}
		p.gate.activity.stir(k.Op)
		out = append(out, k.frame...)
	}
	if len(out) == 0 && len(p.outbox.parcels) > 0 {
		p.callBack(&p.outbox, now)
		// A connection that the member has closed stays for a held reply while the client does.
		if first := p.outbox.parcels[0]; p.dismissed && first.isHeld(now) && (first.Op == OpEvent || p.readErr != nil) {
			p.sever()
		}
	}
	return out
}

// CloseWrite lets the outbox drain first.
func (p *proxy) CloseWrite() error {
	p.gate.mu.Lock()
	for p.writing || len(p.outbox.parcels) > 0 && p.writeErr == nil {
		p.changed.Wait()
	}
	p.gate.mu.Unlock()
	if half, ok := p.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return net.ErrClosed
}
