package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"
	"syscall"

	"go.etcd.io/bbolt"
)

const (
	bucketName = "blocks"
	// Longer keys are cut here, and told apart by their index: bbolt limits keys, and paths have no limit.
	maxBoltKey = 1024
	// Mapped pages count as resident memory, so a reader maps the file afresh this often.
	remapBytes = 16 << 20
)

// boltKey keeps the order of keys. Its first byte is there because bbolt refuses an empty key.
func boltKey(key []byte, index int64) []byte {
	k := append([]byte{'k'}, key[:min(len(key), maxBoltKey)]...)
	if len(key) > maxBoltKey {
		k = binary.BigEndian.AppendUint64(k, uint64(index))
	}
	return k
}

type boltWriter struct {
	db      *bbolt.DB
	pending []Block // bbolt's keys and values
	values  []byte  // holds the latter
}

// The Writer does the syncing, and nobody reads the file before it is complete.
func createBolt(path string) (bodyWriter, error) {
	db, err := bbolt.Open(path, 0, &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true})
	if err != nil {
		return nil, err
	}
	return &boltWriter{db: db}, nil
}

func (w *boltWriter) put(index int64, b Block) error {
	start := len(w.values)
	w.values = appendBlock(w.values, b)
	w.pending = append(w.pending, Block{Key: boltKey(b.Key, index), Data: w.values[start:]})
	return nil
}

func (w *boltWriter) flush() error {
	pending := w.pending
	w.pending, w.values = nil, w.values[:0]
	return w.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(bucketName))
		if err != nil {
			return err
		}
		bucket.FillPercent = 1 // keys only rise
		for _, p := range pending {
			if err := bucket.Put(p.Key, p.Data); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *boltWriter) Close() error { return w.db.Close() }

type boltReader struct {
	path   string
	db     *bbolt.DB
	tx     *bbolt.Tx
	cursor *bbolt.Cursor
	// key and value are what next returns next. They point into the map.
	key, value []byte
	touched    int
	copied     []byte // what next returned last
}

func openBolt(path string) (bodyReader, error) {
	r := &boltReader{path: path}
	if err := r.guard(func() error { return r.remap(nil) }); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

// remap opens the file again, at the first key that is not below from.
func (r *boltReader) remap(from []byte) (err error) {
	if err = r.close(); err != nil {
		return err
	}
	if r.db, err = bbolt.Open(r.path, 0, &bbolt.Options{ReadOnly: true}); err != nil {
		return err
	}
	if r.tx, err = r.db.Begin(false); err != nil {
		return err
	}
	bucket := r.tx.Bucket([]byte(bucketName))
	if bucket == nil {
		return errors.New("it has no blocks")
	}
	r.cursor, r.touched = bucket.Cursor(), 0
	r.key, r.value = r.cursor.Seek(from)
	return nil
}

func (r *boltReader) next() (encoded []byte, err error) {
	err = r.guard(func() error {
		if r.key != nil && r.touched >= remapBytes {
			if err := r.remap(bytes.Clone(r.key)); err != nil {
				return err
			}
		}
		if r.key == nil {
			return nil
		}
		if int64(len(r.value)) > r.tx.Size() {
			return errors.New("a block is larger than the file")
		}
		r.copied = append(slices.Grow(r.copied[:0], 1), r.value...) // never nil, which means the end
		encoded = r.copied
		r.touched += len(encoded)
		r.key, r.value = r.cursor.Next()
		return nil
	})
	return encoded, err
}

func (r *boltReader) seek(key []byte) error {
	return r.guard(func() error {
		if r.db == nil {
			return fs.ErrClosed
		}
		if at, _ := r.cursor.Seek(boltKey(key[:min(len(key), maxBoltKey)], 0)); at == nil {
			r.key, r.value = r.cursor.Last()
		} else if r.key, r.value = r.cursor.Prev(); r.key == nil {
			r.key, r.value = r.cursor.First()
		}
		return nil
	})
}

// guard tells bbolt's complaints about the contents from failures of the
// system. bbolt trusts its file, so a complaint may be a panic or a fault.
func (r *boltReader) guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = &DamageError{File: r.path, Reason: fmt.Sprint("bbolt: ", cause)}
		}
	}()
	var errno syscall.Errno
	if err = use(); err == nil {
		return nil
	} else if errors.As(err, &errno) || errors.Is(err, fs.ErrClosed) {
		return fmt.Errorf("reading %s: %w", r.path, err)
	}
	return &DamageError{File: r.path, Reason: "bbolt: " + err.Error()}
}

func (r *boltReader) close() (err error) {
	if r.tx != nil {
		err = r.tx.Rollback()
	}
	if r.db != nil {
		err = errors.Join(err, r.db.Close())
	}
	*r = boltReader{path: r.path}
	return err
}
