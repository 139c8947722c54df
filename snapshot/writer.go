package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

// The body is synced in pieces of this size. One flush of a whole snapshot
// would hold up the log's syncs for as long as it took.
const pieceBytes = 2 << 20

// bodyWriter lays blocks out in the temporary file.
type bodyWriter interface {
	put(index int64, b Block) error
	flush() error // hands all that was put to the file
	Close() error
}

// Writer writes one snapshot. After an error only Abort is of use.
type Writer struct {
	// Progress, if set, is called for each piece that Commit reads back, which takes
	// as long as the snapshot is large.
	Progress func()

	fs       FS
	dir      string
	temp     string
	file     vfs.File
	body     bodyWriter
	footer   footer
	lastKey  []byte
	unsynced int
	err      error
}

// Create starts a snapshot in dir. End it with Commit or Abort.
func Create(disk FS, dir string, h Header) (*Writer, error) {
	w := &Writer{fs: vfs.OrOS(disk), dir: dir, temp: Path(dir, h.Zxid) + tempSuffix}
	w.footer.Header = Header{Zxid: h.Zxid, Membership: bytes.Clone(h.Membership), Tag: h.Tag}
	var err error
	if w.file, err = w.fs.Create(w.temp); err != nil {
		return nil, err
	}
	if !w.fs.Real() {
		w.footer.layout, w.body = layoutFlat, &flatWriter{file: w.file}
		return w, nil
	}
	w.footer.layout = layoutBolt
	if w.body, err = createBolt(w.temp); err != nil {
		return nil, errors.Join(fmt.Errorf("creating %s: %w", w.temp, err), w.Abort())
	}
	return w, nil
}

// Add appends a copy of b, whose key must be above the last one.
func (w *Writer) Add(b Block) error {
	if w.err == nil {
		if err := w.add(b); err != nil {
			w.err = fmt.Errorf("writing %s: %w", w.temp, err)
		}
	}
	return w.err
}

func (w *Writer) add(b Block) error {
	size := blockOverhead + len(b.Key) + len(b.Data)
	if w.footer.Blocks > 0 && bytes.Compare(b.Key, w.lastKey) <= 0 {
		return fmt.Errorf("block %.80q does not come after %.80q", b.Key, w.lastKey)
	}
	if size >= math.MaxInt32 {
		return fmt.Errorf("block %.80q is too large: %d bytes", b.Key, size)
	}
	if err := w.body.put(w.footer.Blocks, b); err != nil {
		return err
	}
	w.footer.Blocks++
	w.lastKey = append(w.lastKey[:0], b.Key...)
	w.unsynced += size
	if w.unsynced < pieceBytes {
		return nil
	}
	w.unsynced = 0
	if err := w.body.flush(); err != nil {
		return err
	}
	return w.file.Sync()
}

// Commit reads the snapshot back, and durably gives it its name if it is sound.
// If that fails, the temporary file is removed.
func (w *Writer) Commit() (Info, error) {
	err := w.err
	if err == nil {
		err = w.publish()
	}
	if err != nil {
		return Info{}, errors.Join(err, w.Abort())
	}
	w.err = fs.ErrClosed
	return w.footer.Info, nil
}

func (w *Writer) publish() error {
	if err := w.finishFile(); err != nil {
		return fmt.Errorf("writing %s: %w", w.temp, err)
	}
	if err := w.verify(); err != nil {
		return err
	}
	if err := w.fs.Rename(w.temp, Path(w.dir, w.footer.Zxid)); err != nil {
		return err
	}
	w.temp = ""
	return w.fs.SyncDir(w.dir)
}

func (w *Writer) finishFile() (err error) {
	if err = errors.Join(w.body.flush(), vfs.Release(&w.body)); err != nil {
		return err
	}
	f := &w.footer
	if f.bodyBytes, err = w.file.Size(); err != nil {
		return err
	}
	if f.bodySum, err = checksumBody(w.file, f.bodyBytes, w.advance); err != nil {
		return err
	}
	encoded := f.encode()
	f.Bytes = f.bodyBytes + int64(len(encoded))
	if _, err = w.file.WriteAt(encoded, f.bodyBytes); err != nil {
		return err
	}
	return errors.Join(w.file.Sync(), vfs.Release(&w.file))
}

// Abort removes the unfinished snapshot. After Commit it does nothing.
func (w *Writer) Abort() error {
	err := errors.Join(vfs.Release(&w.body), vfs.Release(&w.file))
	if w.temp != "" {
		err = errors.Join(err, format.Remove(w.fs, w.temp))
	}
	w.temp, w.err = "", fs.ErrClosed
	return err
}

func (w *Writer) advance() {
	if w.Progress != nil {
		w.Progress()
	}
}

func (w *Writer) verify() error {
	r, err := open(w.fs, w.temp, w.footer.Zxid, w.advance)
	if err != nil {
		return err
	}
	for more := true; more && err == nil; w.advance() {
		_, more, err = r.Next()
	}
	return errors.Join(err, r.Close())
}
