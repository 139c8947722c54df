package clienttest

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

const lengthSize = 4

// pipe is one connection through a proxy.
type pipe struct {
	proxy          *Proxy
	number         int
	client, server net.Conn
	mute           atomic.Bool
	inFlight       map[int32]Request // guarded by proxy.mu
}

func (c *pipe) close() {
	_ = c.client.Close()
	_ = c.server.Close()
}

func readFrame(conn net.Conn) ([]byte, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(conn, length[:]); err != nil {
		return nil, err
	}
	frame := make([]byte, lengthSize+binary.BigEndian.Uint32(length[:]))
	copy(frame, length[:])
	_, err := io.ReadFull(conn, frame[lengthSize:])
	return frame, err
}

// carry forwards the handshake, and then each frame that filter lets through.
func (c *pipe) carry(from, to net.Conn, handshake func(payload []byte), filter func(frame []byte) []byte) {
	for first := true; ; first = false {
		frame, err := readFrame(from)
		switch {
		case c.mute.Load() && err != nil:
			return
		case c.mute.Load():
			continue
		case err != nil:
		case first:
			handshake(frame[lengthSize:])
		default:
			frame = filter(frame)
		}
		if err == nil && frame != nil {
			_, err = to.Write(frame)
		}
		if err != nil || frame == nil {
			c.close()
			return
		}
	}
}

func (c *pipe) carryRequests() {
	c.carry(c.client, c.server, func(payload []byte) {
		if hello, err := wire.ParseConnectRequest(payload); err == nil {
			c.proxy.Hellos.Add(hello)
		}
	}, c.filterRequest)
}

func (c *pipe) carryReplies() {
	c.carry(c.server, c.client, func(payload []byte) {
		if greeting, err := wire.ParseConnectResponse(payload); err == nil && greeting.Session != 0 {
			c.proxy.Sessions.Add(greeting)
		}
	}, c.filterReply)
}

func (c *pipe) filterRequest(frame []byte) []byte {
	p := c.proxy
	raw, err := wire.ParseRequest(frame[lengthSize:])
	if err != nil || raw.Op == wire.OpPing {
		return frame
	}
	path := append(raw.Paths(), "")[0]
	if raw.Op == wire.OpSync && path == "/" { // an application's Sync names the chroot
		p.Probes.Add(time.Now())
		return frame
	}
	r := Request{Op: raw.Op, Path: "/" + strings.TrimLeft(strings.TrimPrefix(path, p.env.root), "/"), Size: len(frame) - lengthSize, Conn: c.number, At: time.Now()}
	if r.Op == wire.OpExists || r.Op == wire.OpGetData || r.Op == wire.OpGetChildren2 {
		var read wire.ReadRequest
		body := wire.NewReader(raw.Body)
		read.Parse(&body)
		r.Watch = read.Watch
	}
	p.mu.Lock()
	c.inFlight[raw.Xid] = r
	p.mostInFlight = max(p.mostInFlight, len(c.inFlight))
	p.mu.Unlock()
	p.Requests.Add(r)
	if p.judge(r, false).cut {
		return nil
	}
	return frame
}

func (c *pipe) filterReply(frame []byte) []byte {
	p := c.proxy
	reply, err := wire.ParseReply(frame[lengthSize:])
	p.mu.Lock()
	r, known := c.inFlight[reply.Xid]
	p.mu.Unlock()
	if err != nil || !known {
		return frame
	}
	verdict := p.judge(r, true)
	p.mu.Lock()
	delete(c.inFlight, reply.Xid)
	p.mu.Unlock()
	switch {
	case verdict.cut:
		return nil
	case verdict.code != wire.OK:
		return wire.AppendReply(nil, reply.Xid, reply.Zxid, verdict.code, nil)
	}
	return frame
}
