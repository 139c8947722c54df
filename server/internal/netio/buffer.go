// Package netio holds what the client and peer ports share: a read buffer that
// grows only as bytes arrive, and an accept loop that outlasts errors.
package netio

import "io"

const (
	smallest = 256
	// batchSize is as far as a buffer grows just to read more per call.
	batchSize = 64 << 10
	// patience is how many light rounds it takes to give up a batch-sized buffer.
	patience = 16
)

// Buffer holds bytes that were read and not yet consumed. Its size follows the
// traffic, so an idle connection costs little. The zero value is ready.
type Buffer struct {
	data  []byte
	start int
	light int // rounds in a row that used little of data
}

// Bytes returns the unconsumed bytes. They are valid until the next Fill.
func (b *Buffer) Bytes() []byte { return b.data[b.start:] }

// Consume drops the first n of them.
func (b *Buffer) Consume(n int) { b.start += n }

// Fill reads from r once. An error that comes with bytes is left for the next
// call to find again.
func (b *Buffer) Fill(r io.Reader) error {
	rest := b.Bytes()
	if size := b.nextSize(); size != cap(b.data) {
		b.data = append(make([]byte, 0, size), rest...)
	} else if b.start > 0 {
		b.data = b.data[:copy(b.data, rest)]
	}
	b.start = 0
	n, err := r.Read(b.data[len(b.data):cap(b.data)])
	b.data = b.data[:len(b.data)+n]
	if n > 0 {
		return nil
	}
	return err
}

func (b *Buffer) nextSize() int {
	size, used := cap(b.data), len(b.data)
	if used == size && (b.start == 0 || size < batchSize) {
		b.light = 0
		return max(smallest, 2*size)
	}
	if b.start < used || used > size/8 {
		b.light = 0
		return size
	}
	b.light++
	if size <= batchSize && b.light < patience {
		return size
	}
	b.light = 0
	return max(smallest, 2*used)
}
