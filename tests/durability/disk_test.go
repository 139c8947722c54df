package durability

import (
	"path/filepath"
	"slices"
	"time"
)

// disk is what a power cut is sure to leave of one member's files. It outlasts
// the member's processes, as the page cache does.
type disk struct {
	files   map[string]*file // and folders, by their present names
	removed map[string]*file // those whose names a power cut could bring back
}

// file is a file or a folder. One that no call made was there before, and is durable.
type file struct {
	synced  []byte
	pending []change
	// newName is set from a change of its name, at renamed, until its folder is synced.
	newName bool
	renamed time.Duration
	// failed is set by a failed sync. The kernel may then drop what was pending,
	// and report the next sync as a success.
	failed bool
}

// A change writes data at an offset or, if there is none, sets the size to it.
type change struct {
	done   time.Duration
	offset int
	data   string
}

func newDisk() *disk { return &disk{files: map[string]*file{}, removed: map[string]*file{}} }

func (d *disk) file(path string) *file {
	if d.files[path] == nil {
		d.files[path] = &file{}
	}
	return d.files[path]
}

func (d *disk) create(path string, done time.Duration) {
	if d.files[path] == nil {
		d.files[path] = &file{newName: true, renamed: done}
	}
}

func (d *disk) change(path string, c change) {
	f := d.file(path)
	f.pending = append(f.pending, c)
}

func (d *disk) rename(from, to string, done time.Duration) {
	f := d.file(from)
	f.newName, f.renamed = true, done
	delete(d.files, from)
	d.files[to] = f
}

func (d *disk) remove(path string, done time.Duration) {
	d.removed[path] = &file{renamed: done}
	delete(d.files, path)
}

// sync covers only what was done before it began.
func (d *disk) sync(path string, began time.Duration) {
	f := d.file(path)
	if f.failed {
		return
	}
	for ; len(f.pending) > 0 && f.pending[0].done <= began; f.pending = f.pending[1:] {
		f.apply(f.pending[0])
	}
	for name, child := range d.files {
		if filepath.Dir(name) == path && child.renamed <= began {
			child.newName = false
		}
	}
	for name, child := range d.removed {
		if filepath.Dir(name) == path && child.renamed <= began {
			delete(d.removed, name)
		}
	}
}

func (f *file) apply(c change) {
	end := c.offset + len(c.data)
	f.synced = append(f.synced, make([]byte, max(0, end-len(f.synced)))...)
	if copy(f.synced[c.offset:], c.data) == 0 {
		f.synced = f.synced[:end]
	}
}

// named reports whether a path, and each folder above it, has its name for good.
func (d *disk) named(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if f := d.files[path]; f != nil && f.newName {
			return false
		}
	}
	return true
}

// paths returns the present names of one kind of file, sorted.
func (d *disk) paths(is func(path string) bool) (paths []string) {
	for path := range d.files {
		if is(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// survivors returns what a power cut would leave of one kind of file, by path.
func (d *disk) survivors(is func(path string) bool) map[string][]byte {
	left := map[string][]byte{}
	for _, path := range d.paths(is) {
		if d.named(path) {
			left[path] = d.files[path].synced
		}
	}
	return left
}
