package guard

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Link is one connection of a session, and the net.Conn that the library reads and writes.
type Link struct {
	net.Conn // the stream, under TLS if that is on

	session        *Session
	address        string
	socket         net.Conn
	ctx            context.Context
	cancel         context.CancelCauseFunc
	acceptReadOnly bool
	greetBy        time.Time
	helloSent      time.Time

	established atomic.Bool // the server accepted the session
	ready       atomic.Bool // and the credentials, and answered a probe
	closed      atomic.Bool

	in    *bufio.Reader
	frame bytes.Buffer // inspected, and not yet read by the library

	mu          sync.Mutex
	outstanding map[int32]request
}

type request struct {
	op   int32
	sent time.Time
}

func newLink(s *Session, address string, socket, stream net.Conn, greetBy time.Time) *Link {
	l := &Link{
		Conn: stream, session: s, address: address, socket: socket, greetBy: greetBy,
		outstanding: map[int32]request{},
	}
	l.ctx, l.cancel = context.WithCancelCause(s.ctx)
	l.in = bufio.NewReader(impatient{l})
	return l
}

// Context ends with the connection, and before the library fails any request over that.
func (l *Link) Context() context.Context { return l.ctx }

// Address is the server's, as it was configured.
func (l *Link) Address() string { return l.address }

// Close hangs up.
func (l *Link) Close() error {
	l.hangUp(net.ErrClosed)
	return nil
}

// SetReadDeadline ignores the library, whose deadlines are too long.
func (l *Link) SetReadDeadline(time.Time) error { return nil }

// SetWriteDeadline ignores the library: silence ends a stuck write as well.
func (l *Link) SetWriteDeadline(time.Time) error { return nil }

func (l *Link) hangUp(reason error) {
	cause := fmt.Errorf("%w: %s: %v", ErrConnectionLost, l.address, reason) //nolint:errorlint // a socket's timeout must not pass for the caller's
	l.cancel(cause)
	if l.closed.Swap(true) {
		return
	}
	_ = l.socket.Close() // not the stream: TLS would first try to write a farewell
	if l.session.ctx.Err() == nil {
		l.session.cfg.Hosts.failed(cause)
	}
	l.session.cfg.Changed()
}

// Write takes one whole frame. It leaves it to Read to report a failure, because the library
// deadlocks when a write fails while it is repeating credentials.
func (l *Link) Write(frame []byte) (int, error) {
	n := len(frame)
	if n < lengthSize+requestHeaderSize || int(int32At(frame, 0)) != n-lengthSize {
		l.hangUp(io.ErrShortWrite)
		return n, nil
	}
	if l.established.Load() {
		l.noteRequest(frame[lengthSize:])
	} else {
		frame = l.hello(frame)
	}
	if _, err := l.Conn.Write(frame); err != nil {
		l.hangUp(err)
	}
	return n, nil
}

func (l *Link) hello(frame []byte) []byte {
	l.helloSent = time.Now()
	_ = l.Conn.SetWriteDeadline(l.greetBy)
	if l.acceptReadOnly {
		frame = append(slices.Clone(frame), 1)
		putInt32(frame, 0, int32(len(frame)-lengthSize))
	}
	return frame
}

func (l *Link) noteRequest(payload []byte) {
	xid, op := int32At(payload, 0), int32At(payload, 4)
	if op == opExists || op == opGetData || op == opGetChildren2 {
		// The library's own watches cannot be cancelled, and can miss a change across a reconnect.
		flag := len(payload) - 1
		if l.session.cfg.Watched(string(payload[requestHeaderSize+4:flag]), op == opGetChildren2) {
			payload[flag] = 1
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outstanding[xid] = request{op, time.Now()}
}

// Read hands the library frames that have arrived whole and passed inspection.
func (l *Link) Read(p []byte) (int, error) {
	if l.frame.Len() == 0 {
		receive := l.receiveReply
		if !l.established.Load() {
			receive = l.receiveGreeting
		}
		if err := receive(); err != nil {
			l.frame.Reset()
			l.hangUp(err)
			return 0, err
		}
	}
	return l.frame.Read(p)
}

// take appends n bytes to the frame, which grows only as they arrive, and returns its payload.
func (l *Link) take(n int) ([]byte, error) {
	if _, err := io.CopyN(&l.frame, l.in, int64(n)); err != nil {
		return nil, err
	}
	return l.frame.Bytes()[lengthSize:], nil
}

func (l *Link) takeLength() (int, error) {
	if _, err := l.take(lengthSize); err != nil {
		return 0, err
	}
	return int(int32At(l.frame.Bytes(), 0)), nil
}

func (l *Link) receiveGreeting() error {
	length, err := l.takeLength()
	if err != nil {
		return err
	}
	if length < greetingSize || length > maxGreetingSize {
		return errMalformed
	}
	greeting, err := l.take(length)
	if err != nil {
		return err
	}
	timeout := time.Duration(int32At(greeting, 4)) * time.Millisecond
	id := int64(binary.BigEndian.Uint64(greeting[8:]))
	passwordSize := int(int32At(greeting, 16))
	if passwordSize < 0 || passwordSize > length-greetingSize {
		return errMalformed
	}
	s := l.session
	known := s.ID()
	if id == 0 || timeout <= 0 || known != 0 && id != known {
		s.retire(fmt.Errorf("%w: %s reports that it expired", ErrSessionLost, l.address))
		return context.Cause(s.ctx)
	}
	flag := greeting[greetingSize+passwordSize:]

	s.terms.Store(&terms{id: id, timeout: timeout, readOnly: len(flag) > 0 && flag[0] != 0})
	if known == 0 {
		s.renew(l.helloSent)
	}
	_ = l.Conn.SetWriteDeadline(time.Time{})
	l.established.Store(true)
	select {
	case s.greeted <- struct{}{}:
	default:
	}
	return nil
}

func (l *Link) receiveReply() error {
	length, err := l.takeLength()
	if err != nil {
		return err
	}
	if length < replyHeaderSize {
		return errMalformed
	}
	header, err := l.take(replyHeaderSize)
	if err != nil {
		return err
	}
	xid, code := int32At(header, 0), int32At(header, 12)
	l.mu.Lock()
	req, asked := l.outstanding[xid]
	delete(l.outstanding, xid)
	l.mu.Unlock()

	if length > l.session.cfg.MaxReply {
		if !asked {
			return errMalformed
		}
		l.frame.Reset()
		l.frame.Write(emptyReply(xid, CodeReplyTooLarge))
		_, err := l.in.Discard(length - replyHeaderSize)
		return err
	}
	reply, err := l.take(length - replyHeaderSize)
	if err != nil || !asked {
		return err
	}
	if code == 0 && !plausible(req.op, reply[replyHeaderSize:]) {
		return errMalformed
	}
	return l.learn(req, code)
}

// learn draws from a reply what it says about the session.
func (l *Link) learn(req request, code int32) error {
	s := l.session
	switch {
	case code == codeAuthFailed && req.op == opAuth:
		s.retire(fmt.Errorf("%w by %s", ErrAuthFailed, l.address))
	case code == codeSASLRequired:
		s.retire(fmt.Errorf("%w: %s requires SASL", ErrAuthFailed, l.address))
	case code == codeSessionExpired, code == codeSessionMoved:
		return fmt.Errorf("the server disowned the session (code %d)", code) // the next handshake will tell
	case code == 0 && passesLeader(req.op), req.op == opExists && s.ReadOnly():
		s.renew(req.sent)
	}
	return nil
}

// impatient reads the stream, and gives up on a server that says nothing for a third of the
// session timeout.
type impatient struct{ link *Link }

func (r impatient) Read(p []byte) (int, error) {
	deadline := r.link.greetBy
	if r.link.established.Load() {
		deadline = time.Now().Add(r.link.session.Timeout() / 3)
	}
	// A stream that refuses a deadline is closed, and may still hold the server's last words.
	_ = r.link.Conn.SetReadDeadline(deadline)
	return r.link.Conn.Read(p)
}
