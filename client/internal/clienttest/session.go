package clienttest

import (
	"context"
	"net"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
)

// Expire ends the client's session at the server, and then lets the client find out.
func (p *Proxy) Expire() {
	p.env.t.Helper()
	p.Disconnect()
	p.EndSession()
	p.Heal()
}

// EndSession ends the session at the server. The client must be cut off already. Apache has no
// command for this, so the proxy resumes the session with the client's password and closes it.
func (p *Proxy) EndSession() {
	p.env.t.Helper()
	p.closeSession(p.resume())
}

// KeepSession keeps the session of a client that is cut off alive, until end is called.
func (p *Proxy) KeepSession() (end func()) {
	p.env.t.Helper()
	conn := p.resume()
	ctx, stop := context.WithCancel(p.env.Ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(SessionTimeout / 10):
				_, _ = conn.Write(wire.AppendRequest(nil, wire.XidPing, wire.OpPing, nil))
			}
		}
	}()
	return func() {
		stop()
		<-stopped
		p.closeSession(conn)
	}
}

func (p *Proxy) resume() net.Conn {
	t := p.env.t
	t.Helper()
	sessions := p.Sessions.All()
	session := sessions[len(sessions)-1]
	conn, err := p.env.dial(p.env.Ctx, "tcp", p.env.addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = conn.Write(wire.ConnectRequest{TimeoutMs: session.TimeoutMs, Session: session.Session, Password: session.Password[:]}.AppendFrame(nil))
	require.NoError(t, err)
	frame, err := readFrame(conn)
	require.NoError(t, err)
	greeting, err := wire.ParseConnectResponse(frame[lengthSize:])
	require.NoError(t, err)
	require.Equal(t, session.Session, greeting.Session, "the session had already ended")
	return conn
}

func (p *Proxy) closeSession(conn net.Conn) {
	const xid = 1
	t := p.env.t
	t.Helper()
	_, err := conn.Write(wire.AppendRequest(nil, xid, wire.OpCloseSession, nil))
	require.NoError(t, err)
	for reply := (wire.Reply{}); reply.Xid != xid; {
		frame, err := readFrame(conn)
		require.NoError(t, err)
		reply, err = wire.ParseReply(frame[lengthSize:])
		require.NoError(t, err)
	}
}
