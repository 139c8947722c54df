package replica

import (
	"bytes"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
)

const lengthBytes = 4

// client is the far end of a connection.
type client struct {
	m       *member
	conn    *Conn
	frames  [][]byte // not yet taken by the test
	closed  bool
	lastXid int32
	welcome wire.ConnectResponse
}

func (c *client) Send(frame []byte) {
	require.False(c.m.c.t, c.closed, "a frame came after the close")
	c.frames = append(c.frames, bytes.Clone(frame[lengthBytes:]))
}

func (c *client) Close() { c.closed = true }

// dial sends a handshake, and waits for nothing.
func (m *member) dial(hello wire.ConnectRequest) *client {
	c := &client{m: m}
	c.conn = m.Accept(c, nil)
	hello.TimeoutMs, hello.HasReadOnly = 10_000, true
	c.handle(hello.AppendFrame(nil)[lengthBytes:])
	return c
}

// handle reuses the frame's bytes, as a server does.
func (c *client) handle(frame []byte) {
	c.m.Handle(c.conn, frame)
	clear(frame)
}

func (c *client) take() []byte {
	c.m.c.t.Helper()
	c.m.c.settle()
	require.NotEmpty(c.m.c.t, c.frames, "no frame came")
	frame := c.frames[0]
	c.frames = c.frames[1:]
	return frame
}

func (c *client) greeted() *client {
	c.m.c.t.Helper()
	var err error
	c.welcome, err = wire.ParseConnectResponse(c.take())
	require.NoError(c.m.c.t, err)
	return c
}

func (m *member) connect() *client { return m.dial(wire.ConnectRequest{}).greeted() }

func (c *client) resumption() wire.ConnectRequest {
	return wire.ConnectRequest{Session: c.welcome.Session, Password: bytes.Clone(c.welcome.Password[:])}
}

type call struct {
	op   wire.Op
	body wire.Record
}

func (q call) frame(xid int32) []byte {
	var body []byte
	if q.body != nil {
		body = q.body.Append(nil)
	}
	return wire.AppendRequest(nil, xid, q.op, body)[lengthBytes:]
}

func (c *client) send(calls ...call) {
	for _, q := range calls {
		c.lastXid++
		c.handle(q.frame(c.lastXid))
	}
}

func (c *client) reply() wire.Reply {
	c.m.c.t.Helper()
	reply, err := wire.ParseReply(c.take())
	require.NoError(c.m.c.t, err)
	return reply
}

func (c *client) do(q call) wire.Code {
	c.m.c.t.Helper()
	c.send(q)
	return c.reply().Code
}

func dataOf(reply wire.Reply) string {
	in := wire.NewReader(reply.Body)
	return in.String()
}

func createAs(mode wire.CreateMode, path string) call {
	return call{wire.OpCreate, wire.CreateRequest{Path: path, Data: []byte("first"), ACL: wire.OpenACL(), Mode: mode}}
}

func create(path string) call    { return createAs(0, path) }
func ephemeral(path string) call { return createAs(1, path) }
func get(path string) call       { return call{wire.OpGetData, wire.ReadRequest{Path: path}} }
func watchData(path string) call {
	return call{wire.OpGetData, wire.ReadRequest{Path: path, Watch: true}}
}
func syncRoot() call     { return call{wire.OpSync, wire.PathRequest{Path: "/"}} }
func closeSession() call { return call{op: wire.OpCloseSession} }

func set(path, data string) call {
	return call{wire.OpSetData, wire.SetDataRequest{Path: path, Data: []byte(data), Version: -1}}
}

type token []byte

func (t token) Append(dst []byte) []byte { return wire.AppendBuffer(dst, t) }
