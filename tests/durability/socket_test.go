package durability

import (
	"bytes"
	"encoding/binary"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// socket puts together what a member writes to one connection. The first bytes
// tell a peer from a client, and both from the text that answers a four-letter word.
type socket struct {
	unread   []byte
	peer     int // from the hello; zero for a client
	welcomed bool
}

// audience hears each whole message.
type audience interface {
	toPeer(peer int, m zab.Message)
	toNewClient(wire.ConnectResponse)
	toClient(wire.Reply)
}

const (
	helloMagic = "zkdp"
	helloToAt  = 15
	helloSize  = 39
)

func (s *socket) write(data string, a audience) error {
	s.unread = append(s.unread, data...)
	for {
		size, take := s.next()
		if size == 0 || size > len(s.unread) {
			return nil
		}
		if err := take(s.unread[:size], a); err != nil {
			return err
		}
		s.unread = s.unread[size:]
	}
}

// next returns the size of the next message, or zero if there is none to read.
func (s *socket) next() (size int, take func([]byte, audience) error) {
	switch {
	case len(s.unread) < 4:
		return 0, nil
	case bytes.HasPrefix(s.unread, []byte(helloMagic)):
		return helloSize, s.takeHello
	case s.peer != 0:
		return 8 + int(binary.BigEndian.Uint32(s.unread)), s.takePeerFrame
	case s.unread[0] == 0:
		return 4 + int(binary.BigEndian.Uint32(s.unread)), s.takeClientFrame
	}
	return 0, nil
}

func (s *socket) takeHello(hello []byte, _ audience) error {
	s.peer = int(binary.BigEndian.Uint64(hello[helloToAt:]))
	return nil
}

func (s *socket) takePeerFrame(frame []byte, a audience) error {
	m, err := zab.NewCodec().Decode(frame[8:])
	if err == nil {
		a.toPeer(s.peer, m)
	}
	return err
}

func (s *socket) takeClientFrame(frame []byte, a audience) error {
	if !s.welcomed {
		s.welcomed = true
		response, err := wire.ParseConnectResponse(frame[4:])
		if err == nil {
			a.toNewClient(response)
		}
		return err
	}
	reply, err := wire.ParseReply(frame[4:])
	if err == nil {
		a.toClient(reply)
	}
	return err
}
