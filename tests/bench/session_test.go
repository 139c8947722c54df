package bench

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
)

const (
	inFlight   = 64
	valueBytes = 100
)

// session is the load generator's client. It shares two cores with the servers,
// so unlike wiretest.Conn it makes one system call per batch and allocates nothing
// per request. It returns its errors, since it runs on many goroutines.
type session struct {
	conn     net.Conn
	in       *bufio.Reader
	out      []byte
	frame    []byte
	xid      uint32
	id       int64
	password [16]byte
}

// connect opens a session, or resumes the one that s had.
func (s *session) connect(addr string, timeout time.Duration) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	s.conn, s.in = conn, bufio.NewReaderSize(conn, 16<<10)
	s.out = wire.ConnectRequest{TimeoutMs: int32(timeout.Milliseconds()), Session: s.id, Password: s.password[:]}.AppendFrame(s.out[:0])
	if err = s.flush(); err == nil {
		err = s.readFrame()
	}
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	response, err := wire.ParseConnectResponse(s.frame)
	s.id, s.password = response.Session, response.Password
	return err
}

// Nothing pings, so sessions outlast the benchmark instead.
const longTimeout = time.Hour

func open(b *testing.B, addr string) *session {
	s := &session{}
	require.NoError(b, s.connect(addr, longTimeout))
	b.Cleanup(s.drop)
	return s
}

// openMany spreads sessions over the addresses.
func openMany(b *testing.B, addrs []string, count int) []*session {
	sessions := make([]*session, count)
	for i := range sessions {
		sessions[i] = open(b, addrs[i%len(addrs)])
	}
	return sessions
}

func (s *session) drop() { _ = s.conn.Close() }

// reach returns once a copy of s has connected to one of addrs and had a
// request answered. A server that is starting may accept a connection and never
// answer it, so a try that takes long is overtaken by the next, and not waited for.
func (s *session) reach(b *testing.B, addrs []string, request []byte) {
	overtake := 20 * time.Millisecond
	if s.id != 0 { // the next try would take the session from this one
		overtake = time.Second
	}
	reached, deadline := make(chan bool, 1), time.Now().Add(procs.Patience)
	for try := 0; time.Now().Before(deadline); try++ {
		failed := make(chan bool, 1)
		go func() {
			own := session{id: s.id, password: s.password}
			if own.connect(addrs[try%len(addrs)], longTimeout) == nil {
				defer own.drop()
				if own.call(request) == nil {
					select {
					case reached <- true:
					default:
					}
					return
				}
			}
			time.Sleep(time.Millisecond)
			failed <- true
		}()
		select {
		case <-reached:
			return
		case <-failed:
		case <-time.After(overtake):
		}
	}
	b.Fatalf("none of %v answered", addrs)
}

func (s *session) queue(request []byte) {
	s.xid = s.xid%(1<<30) + 1
	s.out = append(s.out, request...)
	binary.BigEndian.PutUint32(s.out[len(s.out)-len(request)+4:], s.xid)
}

func (s *session) flush() error {
	_ = s.conn.SetDeadline(time.Now().Add(procs.Patience))
	_, err := s.conn.Write(s.out)
	s.out = s.out[:0]
	return err
}

func (s *session) readFrame() error {
	prefix, err := s.in.Peek(4)
	if err != nil {
		return err
	}
	size := int(binary.BigEndian.Uint32(prefix))
	_, _ = s.in.Discard(4)
	s.frame = slices.Grow(s.frame[:0], size)[:size]
	_, err = io.ReadFull(s.in, s.frame)
	return err
}

// readReply takes a reply or an event. One that reports an error is one.
func (s *session) readReply() error {
	if err := s.readFrame(); err != nil {
		return err
	}
	reply, err := wire.ParseReply(s.frame)
	if err == nil && reply.Code != wire.OK {
		err = fmt.Errorf("the server answered %v", reply.Code)
	}
	return err
}

func (s *session) call(request []byte) error {
	s.queue(request)
	if err := s.flush(); err != nil {
		return err
	}
	return s.readReply()
}

// pipeline keeps window requests in flight until next returns nil, and returns
// how many were answered.
func (s *session) pipeline(window int, next func(i int) []byte) (answered int, err error) {
	for sent, more := 0, true; ; {
		for more && sent-answered < window {
			request := next(sent)
			if more = request != nil; more {
				s.queue(request)
				sent++
			}
		}
		if sent == answered {
			return answered, nil
		}
		if len(s.out) > 0 {
			err = s.flush()
		}
		for first := true; err == nil && (first || s.in.Buffered() > 0); first = false {
			err = s.readReply()
			answered++
		}
		if err != nil {
			return answered, err
		}
	}
}

func create(path string, mode wire.CreateMode) []byte {
	body := wire.CreateRequest{Path: path, Data: make([]byte, valueBytes), ACL: wire.OpenACL(), Mode: mode}
	return wire.AppendRequest(nil, 0, wire.OpCreate, body.Append(nil))
}

func set(path string, bytes int) []byte {
	return wire.AppendRequest(nil, 0, wire.OpSetData, wire.SetDataRequest{Path: path, Data: make([]byte, bytes), Version: -1}.Append(nil))
}

func get(path string, watch bool) []byte {
	return wire.AppendRequest(nil, 0, wire.OpGetData, wire.ReadRequest{Path: path, Watch: watch}.Append(nil))
}

func remove(path string) []byte {
	return wire.AppendRequest(nil, 0, wire.OpDelete, wire.VersionRequest{Path: path, Version: -1}.Append(nil))
}

const (
	persistent           wire.CreateMode = 0
	ephemeral            wire.CreateMode = 1
	persistentSequential wire.CreateMode = 2
)
