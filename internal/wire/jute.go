package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed is what a [Reader] reports once a record is cut short or
// states an impossible length.
var ErrMalformed = errors.New("record is cut short or has a bad length")

// Reader takes values off the front of a record. After its first failure it
// yields zero values, so a caller checks Err once, at the end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a Reader of b.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// Err returns [ErrMalformed] if any read has failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Rest returns the bytes not yet read.
func (r *Reader) Rest() []byte { return r.rest }

func (r *Reader) fail() { r.rest, r.failed = nil, true }

// take returns the next n bytes, or fails and returns nil.
func (r *Reader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.fail()
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Int32 reads an int.
func (r *Reader) Int32() int32 {
	if b := r.take(4); b != nil {
		return int32(binary.BigEndian.Uint32(b))
	}
	return 0
}

// Int64 reads a long.
func (r *Reader) Int64() int64 {
	if b := r.take(8); b != nil {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

// Bool reads a bool.
func (r *Reader) Bool() bool {
	b := r.take(1)
	return b != nil && b[0] != 0
}

// Buffer reads a buffer, which aliases the input. Only null yields nil.
func (r *Reader) Buffer() []byte {
	n := int(r.Int32())
	if n == -1 {
		return nil
	}
	return r.take(n)
}

// String reads a string. Null yields "", which some clients send that way.
func (r *Reader) String() string { return string(r.Buffer()) }

// Strings reads a vector of strings. Only null yields nil.
func (r *Reader) Strings() []string {
	n := r.count(4)
	if n < 0 {
		return nil
	}
	list := make([]string, n)
	for i := range list {
		list[i] = r.String()
	}
	return list
}

// count reads a vector's length, -1 for null. It believes no more items than
// the remaining bytes could hold.
func (r *Reader) count(minItemSize int) int {
	n := int(r.Int32())
	if n > len(r.rest)/minItemSize {
		r.fail()
	}
	if n == -1 || r.failed {
		return -1
	}
	return max(n, 0)
}

// AppendInt32 appends an int.
func AppendInt32(dst []byte, v int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(v)) }

// AppendInt64 appends a long.
func AppendInt64(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)) }

// AppendBool appends a bool.
func AppendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// AppendString appends a string.
func AppendString(dst []byte, s string) []byte {
	return append(AppendInt32(dst, int32(len(s))), s...)
}

// AppendBuffer appends a buffer, nil as null.
func AppendBuffer(dst, b []byte) []byte {
	if b == nil {
		return AppendInt32(dst, -1)
	}
	return append(AppendInt32(dst, int32(len(b))), b...)
}

// AppendStrings appends a vector of strings, nil as an empty one: a server
// refuses null.
func AppendStrings(dst []byte, list []string) []byte {
	dst = AppendInt32(dst, int32(len(list)))
	for _, s := range list {
		dst = AppendString(dst, s)
	}
	return dst
}
