package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Logs and snapshots hold session passwords, so they are not for all to read.
const (
	fileMode = 0o640
	dirMode  = 0o750
)

// OS is the real disk.
type OS struct{}

// Create implements [FS].
func (OS) Create(path string) (File, error) { return openOS(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC) }

// Open implements [FS].
func (OS) Open(path string) (File, error) { return openOS(path, os.O_RDONLY) }

// Edit implements [FS].
func (OS) Edit(path string) (File, error) { return openOS(path, os.O_RDWR) }

// Rename implements [FS].
func (OS) Rename(from, to string) error { return rename(from, to) }

// Remove implements [FS].
func (OS) Remove(path string) error { return remove(path) }

// MkdirAll implements [FS]. An empty folder counts as new: a process may have
// made it, and died before it synced the name.
func (o OS) MkdirAll(dir string) error {
	dir = filepath.Clean(dir)
	parent := filepath.Dir(dir)
	entries, err := os.ReadDir(dir)
	missing := errors.Is(err, fs.ErrNotExist)
	empty := err == nil && len(entries) == 0
	if !missing && !empty || parent == dir {
		return os.MkdirAll(dir, dirMode) // succeeds, or says what is in the way
	}
	if err := o.MkdirAll(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	if err := o.SyncDir(parent); missing || !outOfReach(err) {
		return err
	}
	return nil
}

// outOfReach reports whether a folder cannot be synced because it is not this
// user's, or is on a read-only file system. Then zkd made nothing in it.
func outOfReach(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL)
}

// List implements [FS].
func (OS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}

// SyncDir implements [FS].
func (OS) SyncDir(dir string) error { return syncDir(dir) }

// Lock implements [FS].
func (OS) Lock(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	if err := lock(f); err != nil {
		return nil, errors.Join(&fs.PathError{Op: "lock", Path: path, Err: err}, f.Close())
	}
	return osLock{f}, nil
}

// Real implements [FS].
func (OS) Real() bool { return true }

func (OS) sealed() {}

type osLock struct{ file *os.File }

// Close unlocks first: a child between fork and exec shares the descriptor,
// and would keep the lock alive.
func (l osLock) Close() error { return errors.Join(unlock(l.file), l.file.Close()) }

type osFile struct{ *os.File }

func openOS(path string, flag int) (File, error) {
	f, err := os.OpenFile(path, flag, fileMode)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f osFile) Sync() error { return syncData(f.File) }
