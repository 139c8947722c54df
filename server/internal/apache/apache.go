// Package apache reads and writes the version-2 data folders of Apache
// ZooKeeper 3.4 to 3.9.
package apache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/backup"
)

const (
	versionDir    = "version-2"
	formatVersion = 2
	acceptedFile  = "acceptedEpoch"
	currentFile   = "currentEpoch"
)

// Source says where a stopped server's data is. A folder may be named with or
// without its version-2.
type Source struct {
	FS              vfs.FS
	DataDir, LogDir string
	// IgnoreDigest accepts a tree whose digest is not the one Apache logged.
	IgnoreDigest bool
	// Note is told of each thing that was worked around.
	Note func(string)
}

// file is a snapshot or a log, and the zxid in its name.
type file struct {
	path string
	zxid zab.Zxid
}

// Read returns the state that Apache would start with. It changes nothing.
func Read(src Source) (backup.State, error) {
	src.FS = vfs.OrOS(src.FS)
	logDirNamed := src.LogDir != ""
	src.DataDir, src.LogDir = withVersion(src.DataDir), withVersion(cmp.Or(src.LogDir, src.DataDir))
	snapshots, err := list(src.FS, src.DataDir, "snapshot.")
	if err != nil {
		return backup.State{}, err
	}
	if marked, err := isMarked(src.FS, src.DataDir); err != nil {
		return backup.State{}, err
	} else if marked {
		return backup.State{}, fmt.Errorf("%s is incomplete: the export that was writing it did not finish (it left %s), so run that command again",
			src.DataDir, markFile)
	}
	logs, err := list(src.FS, src.LogDir, "log.")
	if err != nil {
		return backup.State{}, err
	}
	db, err := src.loadSnapshot(snapshots)
	if err != nil {
		return backup.State{}, err
	}
	if len(logs) == 0 && db.base == "" {
		return backup.State{}, fmt.Errorf("%s holds no snapshot and no log", src.DataDir)
	}
	if len(logs) == 0 && !logDirNamed {
		return backup.State{}, fmt.Errorf("%s holds no log: name the dataLogDir with --log-dir, "+
			"or give that flag this same folder to import the snapshot alone", src.LogDir)
	}
	if err := src.replayLogs(db, logs); err != nil {
		return backup.State{}, err
	}
	if db.last < db.mustReach.zxid {
		return backup.State{}, fmt.Errorf("%s has changes up to zxid %#x, but the logs in %s end at %#x",
			db.mustReach.path, uint64(db.mustReach.zxid), src.LogDir, uint64(db.last))
	}
	if err := db.checkDigest(); err != nil && !src.IgnoreDigest {
		return backup.State{}, err
	}
	state := backup.State{Zxid: db.last}
	if state.Tree, err = db.build(src.note); err != nil {
		return backup.State{}, fmt.Errorf("%s and the logs after it make no sound tree: %w", cmp.Or(db.base, src.DataDir), err)
	}
	if state.Accepted, err = src.readEpoch(acceptedFile); err != nil {
		return backup.State{}, err
	}
	if state.Current, err = src.readEpoch(currentFile); err != nil {
		return backup.State{}, err
	}
	return state, state.ForgetMembers()
}

func (src Source) note(format string, args ...any) {
	if src.Note != nil {
		src.Note(fmt.Sprintf(format, args...))
	}
}

func withVersion(dir string) string {
	if filepath.Base(dir) == versionDir {
		return dir
	}
	return filepath.Join(dir, versionDir)
}

// list returns the files of one kind, oldest first.
func list(disk vfs.FS, dir, prefix string) ([]file, error) {
	names, err := disk.List(dir)
	if err != nil {
		return nil, fmt.Errorf("looking for Apache ZooKeeper's data: %w", err)
	}
	var files []file
	for _, name := range names {
		rest, ok := strings.CutPrefix(name, prefix)
		if prefix == "snapshot." {
			rest = strings.TrimSuffix(strings.TrimSuffix(rest, gzipSuffix), snappySuffix)
		}
		if z, err := strconv.ParseUint(rest, 16, 63); ok && err == nil {
			files = append(files, file{filepath.Join(dir, name), zab.Zxid(z)})
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.zxid, b.zxid) })
	return files, nil
}

// loadSnapshot takes the newest that Apache finished writing.
func (src Source) loadSnapshot(snapshots []file) (*database, error) {
	var unfinished file
	for _, f := range slices.Backward(snapshots) {
		db, err := readSnapshot(src.FS, f)
		if err == nil {
			db.require(unfinished)
			return db, nil
		}
		if !errors.Is(err, errCutShort) {
			return nil, fmt.Errorf("%s: %w (move it away to import from an older snapshot and the logs)", f.path, err)
		}
		src.note("%s was never finished, so an older snapshot and the logs take its place", f.path)
		if unfinished.path == "" {
			unfinished = f
		}
	}
	db := emptyDatabase() // 3.4 takes no snapshot at first start
	db.require(unfinished)
	return db, nil
}

func (src Source) replayLogs(db *database, logs []file) error {
	for len(logs) > 1 && logs[1].zxid <= db.last+1 {
		logs = logs[1:]
	}
	start := db.last
	for _, f := range logs {
		torn, err := readLog(src.FS, f.path, func(t *txn) error {
			if t.zxid <= start && db.last == start {
				return nil
			}
			return db.replay(t, f.path)
		})
		if err != nil {
			return err
		}
		if torn {
			src.note("%s ends in a record that was never finished, which is left out", f.path)
		}
	}
	return nil
}

// readEpoch returns zero for a standalone server, which keeps no epochs.
func (src Source) readEpoch(name string) (uint32, error) {
	path := filepath.Join(src.DataDir, name)
	text, err := vfs.ReadFile(src.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	epoch, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s holds %.40q, which is not an epoch", path, text)
	}
	return uint32(epoch), nil
}
