package peer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
)

const (
	frameHeader = 8
	maxFrame    = 1 << 30
)

// parseFrame decodes the first frame of data, and returns its size, which is
// zero if the frame is not all there yet.
func parseFrame(codec *zab.Codec, data []byte) (zab.Message, int, error) {
	if len(data) < frameHeader {
		return zab.Message{}, 0, nil
	}
	length := binary.BigEndian.Uint32(data)
	if length > maxFrame {
		return zab.Message{}, 0, fmt.Errorf("a frame of %d bytes is over the limit of %d", length, maxFrame)
	}
	size := frameHeader + int(length)
	if len(data) < size {
		return zab.Message{}, 0, nil
	}
	payload := data[frameHeader:size]
	if format.Checksum(0, payload) != binary.BigEndian.Uint32(data[4:]) {
		return zab.Message{}, 0, errors.New("a frame does not match its checksum")
	}
	m, err := codec.Decode(payload)
	return m, size, err
}

func appendFrame(dst []byte, codec *zab.Codec, m zab.Message) []byte {
	start := len(dst)
	dst = codec.Append(append(dst, make([]byte, frameHeader)...), m)
	payload := dst[start+frameHeader:]
	binary.BigEndian.PutUint32(dst[start:], uint32(len(payload)))
	binary.BigEndian.PutUint32(dst[start+4:], format.Checksum(0, payload))
	return dst
}

// frameWriter gathers frames into few write calls.
type frameWriter struct {
	conn  io.Writer
	codec *zab.Codec
	data  []byte
}

func (w *frameWriter) add(out outgoing) error {
	if out.stream == nil {
		return w.addMessage(out.message)
	}
	defer out.stream.Close()
	for {
		m, err := out.stream.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = w.addMessage(m)
		}
		if err != nil {
			return err
		}
	}
}

func (w *frameWriter) addMessage(m zab.Message) error {
	if w.data = appendFrame(w.data, w.codec, m); len(w.data) < writeSize {
		return nil
	}
	return w.flush()
}

func (w *frameWriter) flush() error {
	if len(w.data) == 0 {
		return nil
	}
	_, err := w.conn.Write(w.data)
	w.data = w.data[:0]
	if cap(w.data) > 16*writeSize { // one huge entry should not be paid for for good
		w.data, w.codec = nil, zab.NewCodec()
	}
	return err
}
