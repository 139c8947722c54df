package apache

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"io"
	"strings"

	"github.com/golang/snappy"

	"github.com/zkd/zkd/internal/wire"
)

const (
	gzipSuffix   = ".gz"
	snappySuffix = ".snappy"
)

var errCutShort = errors.New("it is cut short")

// stream reads Jute values, and keeps the checksum of all it has read. After
// its first failure it yields zero values.
type stream struct {
	in  io.Reader
	sum hash.Hash32
	buf bytes.Buffer
	err error
}

func newStream(in io.Reader) *stream {
	return &stream{in: bufio.NewReaderSize(in, 64<<10), sum: adler32.New()}
}

// take returns the next n bytes, which last until the next call. The buffer
// grows only as bytes arrive, whatever length the file claims.
func (s *stream) take(n int) []byte {
	s.buf.Reset()
	if s.err == nil {
		_, err := io.CopyN(&s.buf, s.in, int64(n))
		s.fail(err)
	}
	if s.err != nil {
		return nil
	}
	s.sum.Write(s.buf.Bytes())
	return s.buf.Bytes()
}

func (s *stream) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	s.err = cmp.Or(s.err, err)
}

func (s *stream) record(size int) *wire.Reader {
	r := wire.NewReader(s.take(size))
	return &r
}

func (s *stream) int32() int32 { return s.record(4).Int32() }
func (s *stream) int64() int64 { return s.record(8).Int64() }

// count reads a length, which is -1 for null.
func (s *stream) count() int {
	n := s.int32()
	if n < -1 {
		s.fail(fmt.Errorf("it states a length of %d", n))
	}
	return int(n)
}

func (s *stream) string() string { return string(s.take(s.count())) }

func (s *stream) buffer() []byte {
	n := s.count()
	if n < 0 {
		return nil
	}
	return append([]byte{}, s.take(n)...)
}

func decompress(path string, in io.Reader) (io.Reader, error) {
	switch {
	case strings.HasSuffix(path, gzipSuffix):
		return gzip.NewReader(in)
	case strings.HasSuffix(path, snappySuffix):
		s := newStream(in)
		if header := s.take(16); s.err == nil && !bytes.HasPrefix(header, []byte("\x82SNAPPY\x00")) {
			return nil, errors.New("it is not a snappy stream")
		}
		return &snappyReader{chunks: s}, s.err
	}
	return in, nil
}

// snappyReader undoes the framing of snappy-java, which is not the standard
// one: after a header, each raw block follows its length.
type snappyReader struct {
	chunks *stream
	rest   []byte
}

func (r *snappyReader) Read(p []byte) (int, error) {
	const greatestRatio = 22 // three bytes stand for at most 64
	for len(r.rest) == 0 {
		chunk := r.chunks.take(r.chunks.count())
		if r.chunks.err != nil {
			return 0, r.chunks.err
		}
		if size, _ := binary.Uvarint(chunk); size > greatestRatio*uint64(len(chunk)) {
			return 0, snappy.ErrCorrupt
		}
		var err error
		if r.rest, err = snappy.Decode(nil, chunk); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
