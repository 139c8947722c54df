package wiretest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
)

// patience ends a hang. It measures nothing.
const patience = 90 * time.Second

// Conn is a client connection that never pings, retries or reconnects.
type Conn struct {
	t      testing.TB
	socket net.Conn
	in     *bufio.Reader
	xid    int32
}

// Dial connects to addr until the test ends, and sends nothing.
func Dial(t testing.TB, addr string) *Conn {
	t.Helper()
	socket, err := net.DialTimeout("tcp", addr, patience)
	require.NoError(t, err)
	return Wrap(t, socket)
}

// Wrap is [Dial] for a socket that is already open, such as one in memory or under TLS.
func Wrap(t testing.TB, socket net.Conn) *Conn {
	c := &Conn{t: t, socket: socket, in: bufio.NewReader(socket)}
	t.Cleanup(c.Close)
	return c
}

// Close drops the connection, which leaves its session open.
func (c *Conn) Close() { _ = c.socket.Close() }

// Write sends bytes as they are. If the server has hung up, the next read tells.
func (c *Conn) Write(b []byte) {
	_ = c.socket.SetWriteDeadline(time.Now().Add(patience))
	_, _ = c.socket.Write(b)
}

// Frame returns the next payload, or false once the server has hung up.
func (c *Conn) Frame() ([]byte, bool) {
	c.t.Helper()
	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	var length uint32
	var payload bytes.Buffer
	err := binary.Read(c.in, binary.BigEndian, &length)
	if err == nil {
		_, err = io.CopyN(&payload, c.in, int64(length))
		require.NoError(c.t, err, "inside a frame of %d bytes", length)
	}
	require.False(c.t, errors.Is(err, os.ErrDeadlineExceeded), "the server neither answers nor hangs up")
	return payload.Bytes(), err == nil
}

// Rest returns all that the server sends until it hangs up.
func (c *Conn) Rest() string {
	c.t.Helper()
	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	rest, err := io.ReadAll(c.in)
	require.NoError(c.t, err)
	return string(rest)
}

// Word sends a four-letter word as netcat does, and returns the answer.
func (c *Conn) Word(word string) string {
	c.t.Helper()
	c.Write([]byte(word + "\n"))
	return c.Rest()
}

// RequireClosed checks that the server hangs up, with nothing more to say.
func (c *Conn) RequireClosed() {
	c.t.Helper()
	_, ok := c.Frame()
	require.False(c.t, ok, "the server sent a frame instead of hanging up")
}

// Handshake sends q and returns the response, or false if there is none.
func (c *Conn) Handshake(q wire.ConnectRequest) (wire.ConnectResponse, bool) {
	c.t.Helper()
	c.Write(q.AppendFrame(nil))
	payload, ok := c.Frame()
	if !ok {
		return wire.ConnectResponse{}, false
	}
	response, err := wire.ParseConnectResponse(payload)
	require.NoError(c.t, err)
	return response, true
}

// Send sends requests in one write, numbered from 1 over the connection's life.
func (c *Conn) Send(requests ...wire.Part) {
	var frames []byte
	for _, q := range requests {
		c.xid++
		frames = wire.AppendRequest(frames, c.xid, q.Op, q.Body.Append(nil))
	}
	c.Write(frames)
}

// Next returns the next reply or event, or false once the server has hung up.
func (c *Conn) Next() (wire.Reply, bool) {
	c.t.Helper()
	payload, ok := c.Frame()
	if !ok {
		return wire.Reply{}, false
	}
	reply, err := wire.ParseReply(payload)
	require.NoError(c.t, err)
	return reply, true
}

// Receive is [Conn.Next] where the server must not hang up.
func (c *Conn) Receive() wire.Reply {
	c.t.Helper()
	reply, ok := c.Next()
	require.True(c.t, ok, "the server hung up instead of answering")
	return reply
}

// Do sends q, and returns whatever comes next.
func (c *Conn) Do(q wire.Part) wire.Reply {
	c.t.Helper()
	c.Send(q)
	return c.Receive()
}

// Call sends q, and returns its reply and the events that came before it.
func (c *Conn) Call(q wire.Part) (reply wire.Reply, events []wire.Reply) {
	c.t.Helper()
	c.Send(q)
	for {
		reply, ok := c.Next()
		require.True(c.t, ok, "the server hung up instead of answering %v", q.Op)
		if reply.Xid != wire.XidEvent {
			return reply, events
		}
		events = append(events, reply)
	}
}

// Expect calls each request in turn, which must yield want and no event. It returns the last reply.
func (c *Conn) Expect(want wire.Code, requests ...wire.Part) (reply wire.Reply) {
	c.t.Helper()
	for _, q := range requests {
		var events []wire.Reply
		reply, events = c.Call(q)
		require.Equal(c.t, want, reply.Code, "%v", q.Op)
		require.Empty(c.t, events)
	}
	return reply
}
