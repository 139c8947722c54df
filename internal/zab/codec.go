package zab

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/hashicorp/go-msgpack/v2/codec"
)

// Tags are part of the peer protocol: never reuse or renumber one.

func (Notice) tag() byte       { return 1 }
func (FollowerInfo) tag() byte { return 2 }
func (LeaderInfo) tag() byte   { return 3 }
func (AckEpoch) tag() byte     { return 4 }
func (Trunc) tag() byte        { return 5 }
func (SnapBegin) tag() byte    { return 6 }
func (SnapBlock) tag() byte    { return 7 }
func (SnapEnd) tag() byte      { return 8 }
func (Diff) tag() byte         { return 9 }
func (NewLeader) tag() byte    { return 10 }
func (AckNewLeader) tag() byte { return 11 }
func (UpToDate) tag() byte     { return 12 }
func (Propose) tag() byte      { return 13 }
func (Ack) tag() byte          { return 14 }
func (Commit) tag() byte       { return 15 }
func (Probe) tag() byte        { return 16 }
func (AckProbe) tag() byte     { return 17 }
func (Barrier) tag() byte      { return 18 }
func (AckBarrier) tag() byte   { return 19 }
func (Notes) tag() byte        { return 20 }
func (Leave) tag() byte        { return 21 }

// Codec turns messages into bytes and back: a tag, then the attempt and the
// body in msgpack. It keeps its buffers, so each goroutine needs its own.
type Codec struct {
	encoder *codec.Encoder
	decoder *codec.Decoder
	scratch []byte

	// The last notice each way. A heartbeat repeats it, and is all that an idle member does.
	sent, received memo
}

type memo struct {
	message Message
	data    []byte
}

// NewCodec returns a Codec.
func NewCodec() *Codec {
	c := &Codec{}
	c.encoder = codec.NewEncoderBytes(&c.scratch, handle)
	c.decoder = codec.NewDecoderBytes([]byte{}, handle)
	return c
}

// bodies decodes by tag, but for the messages in bulk.go.
var bodies = map[byte]func(*codec.Decoder) (Body, error){
	Notice{}.tag():       decodeAs[Notice],
	FollowerInfo{}.tag(): decodeAs[FollowerInfo],
	LeaderInfo{}.tag():   decodeAs[LeaderInfo],
	AckEpoch{}.tag():     decodeAs[AckEpoch],
	Trunc{}.tag():        decodeAs[Trunc],
	SnapBegin{}.tag():    decodeAs[SnapBegin],
	SnapBlock{}.tag():    decodeAs[SnapBlock],
	SnapEnd{}.tag():      decodeAs[SnapEnd],
	NewLeader{}.tag():    decodeAs[NewLeader],
	AckNewLeader{}.tag(): decodeAs[AckNewLeader],
	UpToDate{}.tag():     decodeAs[UpToDate],
	Ack{}.tag():          decodeAs[Ack],
	Commit{}.tag():       decodeAs[Commit],
	Probe{}.tag():        decodeAs[Probe],
	AckProbe{}.tag():     decodeAs[AckProbe],
	Barrier{}.tag():      decodeAs[Barrier],
	AckBarrier{}.tag():   decodeAs[AckBarrier],
	Leave{}.tag():        decodeAs[Leave],
}

func decodeAs[B Body](d *codec.Decoder) (Body, error) {
	var body B
	err := d.Decode(&body)
	return body, err
}

// Append appends the encoding of m to dst.
func (c *Codec) Append(dst []byte, m Message) []byte {
	if packed, ok := appendBulk(dst, m); ok {
		return packed
	}
	if _, ok := m.Body.(Notice); !ok {
		return c.appendByReflection(dst, m)
	}
	if m != c.sent.message {
		c.sent = memo{m, c.appendByReflection(c.sent.data[:0], m)}
	}
	return append(dst, c.sent.data...)
}

func (c *Codec) appendByReflection(dst []byte, m Message) []byte {
	c.scratch = c.scratch[:0]
	c.encoder.ResetBytes(&c.scratch)
	c.encoder.MustEncode(m.Attempt)
	c.encoder.MustEncode(m.Body)
	return append(append(dst, m.Body.tag()), c.scratch...)
}

// Decode parses one message, which keeps no reference to data.
func (c *Codec) Decode(data []byte) (Message, error) {
	if len(data) < 2 {
		return Message{}, errors.New("peer message is cut short")
	}
	if bytes.Equal(data, c.received.data) {
		return c.received.message, nil
	}
	m, err := c.decode(data[0], data[1:])
	if err != nil {
		return Message{}, fmt.Errorf("decoding peer message with tag %d: %w", data[0], err)
	}
	if _, ok := m.Body.(Notice); ok {
		c.received = memo{m, append(c.received.data[:0], data...)}
	}
	return m, nil
}

func (c *Codec) decode(tag byte, data []byte) (m Message, err error) {
	if isBulk(tag) {
		return decodeBulk(tag, data)
	}
	c.decoder.ResetBytes(data)
	if err = c.decoder.Decode(&m.Attempt); err != nil {
		return m, err
	}
	if bodies[tag] == nil {
		return m, errors.New("unknown tag")
	}
	m.Body, err = bodies[tag](c.decoder)
	return m, err
}

// handle is shared, since it learns each type by reflection the first time. It is safe for concurrent use.
var handle = func() *codec.MsgpackHandle {
	h := &codec.MsgpackHandle{WriteExt: true}
	h.StructToArray = true
	h.MaxInitLen = maxReserved
	return h
}()
