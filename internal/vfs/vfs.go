// Package vfs is the disk as storage sees it: the real one, [OS], or [Mem],
// which can fail, fill up, rot and lose power.
//
// Nothing is durable until it is synced: a file's bytes and size by
// [File.Sync], and its name by [FS.SyncDir].
package vfs

import (
	"cmp"
	"errors"
	"io"
	"os"
)

// ErrLocked is returned by Lock when somebody else holds the lock.
var ErrLocked = errors.New("locked by another server")

// FS is a file system. A missing file or folder is an [io/fs.ErrNotExist].
type FS interface {
	// Create opens an empty file for writing, in place of any other of that name.
	Create(path string) (File, error)
	// Open opens a file for reading.
	Open(path string) (File, error)
	// Edit opens an existing file for reading and writing.
	Edit(path string) (File, error)
	// Rename atomically gives a file another name in the same folder.
	Rename(from, to string) error
	Remove(path string) error
	// MkdirAll durably creates a folder and its parents.
	MkdirAll(dir string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// Lock takes an exclusive lock, which ends with the process at the latest.
	Lock(path string) (io.Closer, error)
	// Real reports whether paths name files of the operating system.
	Real() bool

	// Exported packages alias FS. As long as nobody else can implement it, it can change.
	sealed()
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

// OrOS returns fs, or the real disk if fs is nil.
func OrOS(fs FS) FS { return cmp.Or[FS](fs, OS{}) }

// ReadFile returns the contents of a file.
func ReadFile(fs FS, path string) ([]byte, error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	n, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil // its owner has just shortened it
	}
	return data[:n], err
}

// WriteFile creates a file and syncs its contents, but not its name.
func WriteFile(fs FS, path string, data []byte) error {
	f, err := fs.Create(path)
	if err != nil {
		return err
	}
	return WriteAndClose(f, data, 0)
}

// ReplaceFile writes data under the name draft, and then renames that to path, so that a
// crash leaves the old contents or the new. The caller syncs the folder.
func ReplaceFile(fs FS, draft, path string, data []byte) error {
	if err := WriteFile(fs, draft, data); err != nil {
		return err
	}
	return fs.Rename(draft, path)
}

// WriteAndSync writes data at offset, and syncs f if that succeeds.
func WriteAndSync(f File, data []byte, offset int64) error {
	if _, err := f.WriteAt(data, offset); err != nil {
		return err
	}
	return f.Sync()
}

// WriteAndClose is WriteAndSync, and then closes f even if that failed.
func WriteAndClose(f File, data []byte, offset int64) error {
	return errors.Join(WriteAndSync(f, data, offset), f.Close())
}

// NoSync returns fs with every sync skipped.
func NoSync(fs FS) FS { return noSyncFS{fs} }

type noSyncFS struct{ FS }

func (n noSyncFS) Create(path string) (File, error) { return withoutSync(n.FS.Create(path)) }
func (n noSyncFS) Edit(path string) (File, error)   { return withoutSync(n.FS.Edit(path)) }
func (noSyncFS) SyncDir(string) error               { return nil }

type noSyncFile struct{ File }

func (noSyncFile) Sync() error { return nil }

func withoutSync(f File, err error) (File, error) {
	if err != nil {
		return nil, err
	}
	return noSyncFile{f}, nil
}

// SameFolder reports whether a and b are one folder, by whatever names.
func SameFolder(fs FS, a, b string) bool {
	if a == b || !fs.Real() {
		return a == b
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// ListIfExists is [FS.List], but a missing folder has no names.
func ListIfExists(fs FS, dir string) ([]string, error) {
	names, err := fs.List(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Release closes what held points to, if anything, and leaves nil there. C is an interface type.
func Release[C io.Closer](held *C) error {
	closer := io.Closer(*held)
	*held = *new(C)
	if closer == nil {
		return nil
	}
	return closer.Close()
}
