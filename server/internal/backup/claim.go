package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/server/internal/store"
)

// MarkDraft is the mark's name until its text is durable, so that no mark is ever torn.
const MarkDraft = "zkd.mark.tmp"

// Target is a set of folders to write a [State] to, in one server's format.
type Target struct {
	Disk vfs.FS
	Dirs []string
	// Mark names a file in the first folder that keeps the server from starting there.
	Mark, MarkText string
	// Vet fails unless the folders hold no data, or only what an unfinished try
	// left there. It reports whether they bear the mark of one.
	Vet func() (marked bool, err error)
	// Fill durably writes the files, whose names Writes recognizes.
	Fill   func(State) error
	Writes func(name string) bool
}

// Copy writes the state that read returns to every target.
//
// A target is locked and marked first, since reading takes longest, and loses its
// mark last. So a copy that is killed leaves folders that no server starts from,
// and that the next copy clears. One that fails removes what it wrote.
func Copy(read func() (State, error), targets ...Target) (state State, err error) {
	var claims []*claim
	defer func() {
		failed := err != nil
		for _, c := range claims {
			if failed {
				err = errors.Join(err, c.undo())
			}
			err = errors.Join(err, c.unlock())
		}
	}()
	for _, t := range targets {
		c := &claim{Target: t}
		claims = append(claims, c)
		if err := c.take(); err != nil {
			return State{}, err
		}
	}
	if state, err = read(); err != nil {
		return State{}, err
	}
	for _, c := range claims {
		if err := c.Fill(state); err != nil {
			return State{}, err
		}
	}
	for _, c := range claims {
		if err := c.unmark(); err != nil {
			return State{}, err
		}
	}
	return state, nil
}

// claim is a target while a copy writes to it.
type claim struct {
	Target
	locks     []io.Closer
	made      []string // the folders and lock files that were not there, outermost first
	vetted    bool     // under the locks, so every file that Writes recognizes may be removed
	wasMarked bool
	unmarking bool
}

func (c *claim) take() (err error) {
	// A first look, so that a folder with data does not even gain a lock file.
	if _, err := c.Vet(); err != nil {
		return err
	}
	for i, dir := range c.Dirs {
		if i > 0 && c.isFirst(dir) {
			continue
		}
		if err := c.lock(dir); err != nil {
			return fmt.Errorf("cannot use the folder %s: %w", dir, err)
		}
	}
	if c.wasMarked, err = c.Vet(); err != nil {
		return err
	}
	c.vetted = true
	// In this order, because only the old mark says where the old files are.
	if err := c.clear(); err != nil {
		return err
	}
	return c.mark()
}

// isFirst reports whether dir is the first folder, by whatever name.
func (t Target) isFirst(dir string) bool { return vfs.SameFolder(t.Disk, t.Dirs[0], dir) }

func (c *claim) lock(dir string) error {
	if err := c.makeFolder(dir); err != nil {
		return err
	}
	names, err := c.Disk.List(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, store.LockFile)
	lock, err := c.Disk.Lock(path)
	if err != nil {
		return err
	}
	c.locks = append(c.locks, lock)
	if !slices.Contains(names, store.LockFile) {
		c.made = append(c.made, path)
	}
	return nil
}

func (c *claim) makeFolder(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := c.Disk.List(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if parent != dir {
		if err := c.makeFolder(parent); err != nil {
			return err
		}
	}
	c.made = append(c.made, dir)
	return c.Disk.MkdirAll(dir)
}

func (c *claim) mark() error {
	draft, mark := filepath.Join(c.Dirs[0], MarkDraft), filepath.Join(c.Dirs[0], c.Mark)
	if err := vfs.ReplaceFile(c.Disk, draft, mark, []byte(c.MarkText)); err != nil {
		return err
	}
	return c.Disk.SyncDir(c.Dirs[0])
}

func (c *claim) unmark() error {
	c.unmarking = true
	if err := format.Remove(c.Disk, filepath.Join(c.Dirs[0], c.Mark)); err != nil {
		return err
	}
	return c.Disk.SyncDir(c.Dirs[0])
}

// clear durably removes what this try or an earlier one wrote, except the mark.
func (c *claim) clear() error {
	for _, dir := range c.Dirs {
		if err := format.RemoveMatching(c.Disk, dir, func(name string) bool { return c.Writes(name) || name == MarkDraft }); err != nil {
			return err
		}
		if err := c.Disk.SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// undo stops at the first error, which leaves the folders whole or marked.
func (c *claim) undo() error {
	if c.unmarking { // the files may go only while the mark is there
		if err := c.mark(); err != nil {
			return err
		}
	}
	if c.vetted {
		if err := c.clear(); err != nil {
			return err
		}
		// Without its mark, a folder that was meant to hold data would start empty.
		if !c.wasMarked {
			if err := c.unmark(); err != nil {
				return err
			}
		}
	}
	for _, path := range slices.Backward(c.made) {
		_ = c.Disk.Remove(path) // a folder stays if anything else has come to be in it
	}
	return nil
}

func (c *claim) unlock() (err error) {
	for _, lock := range c.locks {
		err = errors.Join(err, lock.Close())
	}
	return err
}

// Occupied is the error for a target folder that holds a file which must be kept.
func Occupied(dir, name string) error {
	return fmt.Errorf("%s already holds data (%s): choose an empty folder", dir, name)
}
