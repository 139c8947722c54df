package snapshot

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/vfs"
)

// bodyReader yields encoded blocks, each valid until the next.
type bodyReader interface {
	next() (encoded []byte, err error) // nil at the end
	// seek moves to some block at or before the last whose key is at most key.
	seek(key []byte) error
	close() error
}

// Reader reads one snapshot.
type Reader struct {
	path    string
	info    Info
	body    bodyReader
	read    int64
	lastKey []byte
	sought  bool
}

// Open verifies the checksum of the whole snapshot at z, and opens it. A bad
// file gives a [DamageError], here or from a later call, and a later format [ErrNewer].
func Open(disk FS, dir string, z Zxid) (*Reader, error) {
	return open(vfs.OrOS(disk), Path(dir, z), z, func() {})
}

func open(disk FS, path string, z Zxid, advance func()) (*Reader, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	f, err := checkFile(file, path, z, advance)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &Reader{path: path, info: f.Info}
	if f.layout == layoutFlat {
		r.body = &flatReader{file: file, path: path, size: f.bodyBytes}
		return r, nil
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if !disk.Real() {
		return nil, fmt.Errorf("%s is a bbolt file, which can be read only on the real disk", path)
	}
	if r.body, err = openBolt(path); err != nil {
		return nil, err
	}
	return r, nil
}

func checkFile(file vfs.File, path string, z Zxid, advance func()) (footer, error) {
	f, err := readFooter(file, path, z)
	if err != nil {
		return f, err
	}
	sum, err := checksumBody(file, f.bodyBytes, advance)
	if err == nil && sum != f.bodySum {
		err = &DamageError{File: path, Reason: fmt.Sprintf("the %d bytes from there fail their checksum", f.bodyBytes)}
	}
	return f, err
}

// Info describes the snapshot.
func (r *Reader) Info() Info { return r.info }

// Next returns the next block, or false at the end. Its bytes are valid until the next call.
func (r *Reader) Next() (Block, bool, error) {
	encoded, err := r.body.next()
	if err != nil {
		return Block{}, false, err
	}
	if encoded == nil {
		if !r.sought && r.read != r.info.Blocks {
			err = &DamageError{File: r.path, Reason: fmt.Sprintf("it has %d blocks, and should have %d", r.read, r.info.Blocks)}
		}
		return Block{}, false, err
	}
	b, ok := decodeBlock(encoded)
	if !ok || r.read > 0 && bytes.Compare(b.Key, r.lastKey) <= 0 {
		return Block{}, false, &DamageError{File: r.path, Reason: fmt.Sprintf("the block after %.80q is unsound", r.lastKey)}
	}
	r.read++
	r.lastKey = append(r.lastKey[:0], b.Key...)
	return b, true, nil
}

// Find returns the last block whose key is at most key, or false if there is
// none. Next then goes on with the block after it.
func (r *Reader) Find(key []byte) (found Block, ok bool, err error) {
	r.sought, r.read = true, 0
	if err := r.body.seek(key); err != nil {
		return Block{}, false, err
	}
	skip := 0
	for ; ; skip++ {
		b, more, err := r.Next()
		if err != nil {
			return Block{}, false, err
		}
		if !more || bytes.Compare(b.Key, key) > 0 {
			break
		}
		found, ok = Block{Key: bytes.Clone(b.Key), Data: bytes.Clone(b.Data)}, true
	}
	// The search went one block too far.
	r.read = 0
	for err = r.body.seek(key); err == nil && skip > 0; skip-- {
		_, err = r.body.next()
	}
	return found, ok, err
}

// Close releases the file.
func (r *Reader) Close() error { return r.body.close() }
