package snapshot

import (
	"encoding/binary"

	"github.com/zkd/zkd/internal/vfs"
)

type flatWriter struct {
	file   vfs.File
	offset int64
	buf    []byte
}

func (w *flatWriter) put(_ int64, b Block) error {
	w.buf = binary.BigEndian.AppendUint32(w.buf[:0], uint32(blockOverhead+len(b.Key)+len(b.Data)))
	w.buf = appendBlock(w.buf, b)
	n, err := w.file.WriteAt(w.buf, w.offset)
	w.offset += int64(n)
	return err
}

func (*flatWriter) flush() error { return nil }
func (*flatWriter) Close() error { return nil }

type flatReader struct {
	file         vfs.File
	path         string
	offset, size int64
}

func (r *flatReader) next() ([]byte, error) {
	if r.offset == r.size {
		return nil, nil
	}
	var prefix [4]byte // the footer follows the body, so this much is always there
	if _, err := r.file.ReadAt(prefix[:], r.offset); err != nil {
		return nil, err
	}
	start, length := r.offset+int64(len(prefix)), int64(binary.BigEndian.Uint32(prefix[:]))
	if length > r.size-start {
		return nil, &DamageError{File: r.path, Offset: r.offset, Reason: "a block runs past the end"}
	}
	encoded := make([]byte, length)
	_, err := r.file.ReadAt(encoded, start)
	r.offset = start + length
	return encoded, err
}

func (r *flatReader) seek([]byte) error {
	r.offset = 0
	return nil
}

func (r *flatReader) close() error { return r.file.Close() }
