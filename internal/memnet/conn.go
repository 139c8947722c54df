package memnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// window is how much a writer may run ahead of its reader.
const window = 256 << 10

// pipe is one direction of a connection.
type pipe struct {
	mu      sync.Mutex
	changed sync.Cond
	data    bytes.Buffer
	reader  end
	writer  end
	writing bool // a Write is under way, and another must not interleave with it
}

type end struct {
	closed   bool
	deadline time.Time
	alarm    *time.Timer
}

func (e *end) err() error {
	switch {
	case e.closed:
		return net.ErrClosed
	case !e.deadline.IsZero() && !time.Now().Before(e.deadline):
		return os.ErrDeadlineExceeded
	}
	return nil
}

func newPipe() *pipe {
	p := &pipe{}
	p.changed.L = &p.mu
	return p
}

func (p *pipe) read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		if err := p.reader.err(); err != nil {
			return 0, err
		}
		if p.data.Len() > 0 || len(b) == 0 {
			p.changed.Broadcast()
			return p.data.Read(b)
		}
		if p.writer.closed {
			return 0, io.EOF
		}
		p.changed.Wait()
	}
}

func (p *pipe) write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.writing {
		p.changed.Wait()
	}
	p.writing = true
	defer func() { p.writing = false }()
	for written := 0; ; p.changed.Wait() {
		p.changed.Broadcast()
		if err := p.writer.err(); err != nil {
			return written, err
		}
		// As in TCP, only bytes that nobody will read make a closed end reset the connection,
		// so the first small write after its Close still succeeds.
		if p.reader.closed && (p.data.Len() > 0 || len(b) > window) {
			return written, io.ErrClosedPipe
		}
		n := min(len(b)-written, window-p.data.Len())
		p.data.Write(b[written : written+n])
		if written += n; written == len(b) {
			return written, nil
		}
	}
}

func (p *pipe) setDeadline(e *end, t time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.closed {
		return net.ErrClosed
	}
	if e.alarm != nil {
		e.alarm.Stop()
	}
	e.deadline, e.alarm = t, nil
	if !t.IsZero() {
		e.alarm = time.AfterFunc(time.Until(t), p.wake)
	}
	return nil
}

func (p *pipe) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed.Broadcast()
}

func (p *pipe) close(e *end) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.alarm != nil {
		e.alarm.Stop()
	}
	e.closed = true
	p.changed.Broadcast()
}

type conn struct {
	in, out       *pipe
	local, remote net.Addr
}

func connect(a, b net.Addr) (net.Conn, net.Conn) {
	forth, back := newPipe(), newPipe()
	return &conn{in: back, out: forth, local: a, remote: b}, &conn{in: forth, out: back, local: b, remote: a}
}

func (c *conn) Read(b []byte) (int, error)         { return c.in.read(b) }
func (c *conn) LocalAddr() net.Addr                { return c.local }
func (c *conn) RemoteAddr() net.Addr               { return c.remote }
func (c *conn) SetReadDeadline(t time.Time) error  { return c.in.setDeadline(&c.in.reader, t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.out.setDeadline(&c.out.writer, t) }

func (c *conn) Write(b []byte) (int, error) {
	n, err := c.out.write(b)
	if err != nil {
		err = &net.OpError{Op: "write", Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
	}
	return n, err
}

func (c *conn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

// CloseWrite lets the other side read to the end, and then io.EOF.
func (c *conn) CloseWrite() error {
	c.out.close(&c.out.writer)
	return nil
}

func (c *conn) Close() error {
	c.in.close(&c.in.reader)
	return c.CloseWrite()
}
