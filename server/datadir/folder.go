// Package datadir works on a member's folders while no server needs to run: it
// checks them, reads their log and snapshots, compares members, and copies a
// state from one place to another. It is what zkd's offline commands call, and
// its results marshal to their JSON output.
//
// Reading takes no lock and changes nothing, so the member may be running.
package datadir

import (
	"errors"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/server/internal/store"
)

// Folder names the files of one member, or of one backup.
type Folder struct {
	Dir    string // dataDir
	LogDir string // dataLogDir; the default is Dir
	// Progress, if set, hears of each read and write. An error from it ends the work.
	Progress func(file string, writing bool, bytes int) error
}

// errNoName is for "", which an unset shell variable gives, and which would mean ".".
var errNoName = errors.New("a folder's name is empty")

func (f Folder) options() store.Options {
	return store.Options{FS: f.disk(), DataDir: f.Dir, LogDir: f.LogDir}
}

// readable refuses a folder that a copy has left unfinished.
func (f Folder) readable() (store.Options, error) {
	if f.Dir == "" {
		return store.Options{}, errNoName
	}
	return f.options(), store.RefuseUnfinished(f.options())
}

func (f Folder) disk() vfs.FS {
	if f.Progress == nil {
		return vfs.OS{}
	}
	return meteredDisk{progress: f.Progress}
}

type meteredDisk struct {
	vfs.OS
	progress func(string, bool, int) error
}

func (d meteredDisk) Open(path string) (vfs.File, error)   { return d.meter(path, d.OS.Open) }
func (d meteredDisk) Create(path string) (vfs.File, error) { return d.meter(path, d.OS.Create) }

func (d meteredDisk) meter(path string, open func(string) (vfs.File, error)) (vfs.File, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	return meteredFile{f, d, path}, nil
}

type meteredFile struct {
	vfs.File
	disk meteredDisk
	path string
}

func (f meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.disk.progress(f.path, false, len(p)); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

func (f meteredFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.disk.progress(f.path, true, len(p)); err != nil {
		return 0, err
	}
	return f.File.WriteAt(p, offset)
}

// Sync is all that shows of a snapshot while bbolt writes it.
func (f meteredFile) Sync() error {
	if err := f.disk.progress(f.path, true, 0); err != nil {
		return err
	}
	return f.File.Sync()
}
