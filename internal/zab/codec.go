package zab

import (
	"errors"
	"fmt"

	"github.com/hashicorp/go-msgpack/v2/codec"
)

// Tags are part of the peer protocol: never reuse or renumber one.
const (
	tagNotice byte = iota + 1
	tagFollowerInfo
	tagLeaderInfo
	tagAckEpoch
	tagTrunc
	tagSnapBegin
	tagSnapBlock
	tagSnapEnd
	tagDiff
	tagNewLeader
	tagAckNewLeader
	tagUpToDate
	tagPropose
	tagAck
	tagCommit
	tagProbe
	tagAckProbe
	tagBarrier
	tagAckBarrier
	tagNotes
	tagLeave
)

func (Notice) tag() byte       { return tagNotice }
func (FollowerInfo) tag() byte { return tagFollowerInfo }
func (LeaderInfo) tag() byte   { return tagLeaderInfo }
func (AckEpoch) tag() byte     { return tagAckEpoch }
func (Trunc) tag() byte        { return tagTrunc }
func (SnapBegin) tag() byte    { return tagSnapBegin }
func (SnapBlock) tag() byte    { return tagSnapBlock }
func (SnapEnd) tag() byte      { return tagSnapEnd }
func (Diff) tag() byte         { return tagDiff }
func (NewLeader) tag() byte    { return tagNewLeader }
func (AckNewLeader) tag() byte { return tagAckNewLeader }
func (UpToDate) tag() byte     { return tagUpToDate }
func (Propose) tag() byte      { return tagPropose }
func (Ack) tag() byte          { return tagAck }
func (Commit) tag() byte       { return tagCommit }
func (Probe) tag() byte        { return tagProbe }
func (AckProbe) tag() byte     { return tagAckProbe }
func (Barrier) tag() byte      { return tagBarrier }
func (AckBarrier) tag() byte   { return tagAckBarrier }
func (Notes) tag() byte        { return tagNotes }
func (Leave) tag() byte        { return tagLeave }

// Codec turns messages into bytes and back: a tag, then the attempt and the
// body in msgpack. It keeps its buffers, so each goroutine needs its own.
type Codec struct {
	encoder *codec.Encoder
	decoder *codec.Decoder
	scratch []byte
}

// NewCodec returns a Codec.
func NewCodec() *Codec {
	c := &Codec{}
	handle := newHandle()
	c.encoder = codec.NewEncoderBytes(&c.scratch, handle)
	c.decoder = codec.NewDecoderBytes([]byte{}, handle)
	return c
}

// Append appends the encoding of m to dst.
func (c *Codec) Append(dst []byte, m Message) []byte {
	if packed, ok := appendBulk(dst, m); ok {
		return packed
	}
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
	m, err := c.decode(data[0], data[1:])
	if err != nil {
		return Message{}, fmt.Errorf("decoding peer message with tag %d: %w", data[0], err)
	}
	return m, nil
}

func (c *Codec) decode(tag byte, data []byte) (m Message, err error) {
	if isBulk(tag) {
		return decodeBulk(tag, data)
	}
	c.decoder.ResetBytes(data)
	if err = c.decoder.Decode(&m.Attempt); err == nil {
		m.Body, err = c.decodeBody(tag)
	}
	return m, err
}

func (c *Codec) decodeBody(tag byte) (Body, error) {
	switch tag {
	case tagNotice:
		return decodeAs[Notice](c.decoder)
	case tagFollowerInfo:
		return decodeAs[FollowerInfo](c.decoder)
	case tagLeaderInfo:
		return decodeAs[LeaderInfo](c.decoder)
	case tagAckEpoch:
		return decodeAs[AckEpoch](c.decoder)
	case tagTrunc:
		return decodeAs[Trunc](c.decoder)
	case tagSnapBegin:
		return decodeAs[SnapBegin](c.decoder)
	case tagSnapBlock:
		return decodeAs[SnapBlock](c.decoder)
	case tagSnapEnd:
		return decodeAs[SnapEnd](c.decoder)
	case tagNewLeader:
		return decodeAs[NewLeader](c.decoder)
	case tagAckNewLeader:
		return decodeAs[AckNewLeader](c.decoder)
	case tagUpToDate:
		return decodeAs[UpToDate](c.decoder)
	case tagAck:
		return decodeAs[Ack](c.decoder)
	case tagCommit:
		return decodeAs[Commit](c.decoder)
	case tagProbe:
		return decodeAs[Probe](c.decoder)
	case tagAckProbe:
		return decodeAs[AckProbe](c.decoder)
	case tagBarrier:
		return decodeAs[Barrier](c.decoder)
	case tagAckBarrier:
		return decodeAs[AckBarrier](c.decoder)
	case tagLeave:
		return decodeAs[Leave](c.decoder)
	}
	return nil, errors.New("unknown tag")
}

func decodeAs[B Body](d *codec.Decoder) (Body, error) {
	var body B
	err := d.Decode(&body)
	return body, err
}

func newHandle() *codec.MsgpackHandle {
	h := &codec.MsgpackHandle{WriteExt: true}
	h.StructToArray = true
	h.MaxInitLen = maxReserved
	return h
}
