package vfs

import (
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"syscall"
)

// memFS makes the calls of one process, or of whichever runs if born is zero.
type memFS struct {
	disk *Mem
	born uint64
}

// do asks the hook, then runs action under the disk's lock.
func (p memFS) do(op Op, path string, action func() error) error {
	return p.doOr(op, path, action, func() {})
}

// doOr is do with something else to run if the hook fails the operation.
func (p memFS) doOr(op Op, path string, action func() error, failed func()) (err error) {
	m := p.disk
	if hook := m.hook.Load(); hook != nil && *hook != nil && p.alive() {
		err = (*hook)(op, path)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case p.crashed():
		err = ErrCrashed
	case m.readOnly && op.Mutates():
		err = fs.ErrPermission
	case err != nil:
		failed()
	default:
		err = action()
	}
	if err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

func (p memFS) crashed() bool { return p.born != 0 && p.born != p.disk.life }

func (p memFS) alive() bool {
	p.disk.mu.Lock()
	defer p.disk.mu.Unlock()
	return !p.crashed()
}

// current is the running process. The caller holds the disk's lock.
func (p memFS) current() memFS { return memFS{disk: p.disk, born: p.disk.life} }

func (p memFS) Create(path string) (f File, err error) {
	err = p.do(OpCreate, path, func() error {
		d, name, err := p.disk.parent(path)
		if err != nil {
			return err
		}
		n := &inode{}
		d.change(nameChange{add: name, node: n})
		f = &memFile{owner: p.current(), path: path, node: n, writable: true}
		return nil
	})
	return f, err
}

func (p memFS) Open(path string) (File, error) { return p.open(path, false) }
func (p memFS) Edit(path string) (File, error) { return p.open(path, true) }

func (p memFS) open(path string, writable bool) (f File, err error) {
	err = p.do(OpOpen, path, func() error {
		n, err := p.disk.find(path)
		if err == nil {
			f = &memFile{owner: p.current(), path: path, node: n, writable: writable}
		}
		return err
	})
	return f, err
}

func (p memFS) Rename(from, to string) error {
	return p.do(OpRename, from, func() error {
		n, err := p.disk.find(from)
		if err != nil {
			return err
		}
		if filepath.Dir(from) != filepath.Dir(to) {
			return fs.ErrInvalid
		}
		p.disk.dirs[filepath.Dir(from)].change(nameChange{drop: filepath.Base(from), add: filepath.Base(to), node: n})
		return nil
	})
}

func (p memFS) Remove(path string) error {
	return p.do(OpRemove, path, func() error {
		_, err := p.disk.find(path)
		if err == nil {
			p.disk.dirs[filepath.Dir(path)].change(nameChange{drop: filepath.Base(path)})
		}
		return err
	})
}

func (p memFS) MkdirAll(dir string) error {
	return p.do(OpMkdir, dir, func() error {
		for d := filepath.Clean(dir); p.disk.dirs[d] == nil; d = filepath.Dir(d) {
			p.disk.dirs[d] = &directory{names: map[string]*inode{}, durable: map[string]*inode{}}
		}
		return nil
	})
}

func (p memFS) List(dir string) (names []string, err error) {
	err = p.do(OpList, dir, func() error {
		dir := filepath.Clean(dir)
		d := p.disk.dirs[dir]
		if d == nil {
			return fs.ErrNotExist
		}
		names = slices.AppendSeq(make([]string, 0, len(d.names)), maps.Keys(d.names))
		for other := range p.disk.dirs {
			if len(other) >= len(dir) && other != dir && filepath.Dir(other) == dir {
				names = append(names, filepath.Base(other))
			}
		}
		slices.Sort(names)
		return nil
	})
	return names, err
}

func (p memFS) SyncDir(dir string) error {
	return p.do(OpSyncDir, dir, func() error {
		d := p.disk.dirs[filepath.Clean(dir)]
		if d == nil {
			return fs.ErrNotExist
		}
		p.disk.version++
		d.sync()
		return nil
	})
}

func (p memFS) Lock(path string) (held io.Closer, err error) {
	path = filepath.Clean(path)
	err = p.do(OpLock, path, func() error {
		m := p.disk
		if m.locks[path] {
			return ErrLocked
		}
		m.locks[path] = true
		held = &memLock{disk: m, locks: m.locks, path: path}
		return nil
	})
	return held, err
}

func (memFS) Real() bool { return false }

func (memFS) sealed() {}

type memLock struct {
	disk  *Mem
	locks map[string]bool // those of the process that took it
	path  string
}

func (l *memLock) Close() error {
	l.disk.mu.Lock()
	defer l.disk.mu.Unlock()
	delete(l.locks, l.path)
	l.locks = nil
	return nil
}

type memFile struct {
	owner    memFS
	path     string
	node     *inode
	writable bool
	closed   bool
}

func (f *memFile) check(op Op, offset int64) error {
	switch {
	case f.closed:
		return fs.ErrClosed
	case op.Mutates() && !f.writable:
		return fs.ErrPermission
	case offset < 0:
		return fs.ErrInvalid
	}
	return nil
}

func (f *memFile) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.owner.do(OpRead, f.path, func() error {
		err := f.check(OpRead, offset)
		if err == nil {
			n = f.node.cached.read(p, offset)
		}
		return err
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *memFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.owner.do(OpWrite, f.path, func() error {
		if err := f.check(OpWrite, offset); err != nil {
			return err
		}
		n = len(p)
		if m := f.owner.disk; m.capacity > 0 {
			limit := f.node.cached.size + max(0, m.capacity-m.used())
			n = int(max(0, min(int64(n), limit-offset)))
		}
		f.node.write(p[:n], offset)
		if n < len(p) {
			return syscall.ENOSPC
		}
		return nil
	})
	return n, err
}

func (f *memFile) Truncate(size int64) error {
	return f.owner.do(OpTruncate, f.path, func() error {
		err := f.check(OpTruncate, size)
		if err == nil {
			f.node.truncate(size)
		}
		return err
	})
}

func (f *memFile) Sync() error {
	return f.owner.doOr(OpSync, f.path, func() error {
		err := f.check(OpSync, 0)
		if err == nil {
			f.owner.disk.version++
			f.node.sync()
		}
		return err
	}, f.node.markClean)
}

func (f *memFile) Size() (int64, error) {
	f.owner.disk.mu.Lock()
	defer f.owner.disk.mu.Unlock()
	if f.owner.crashed() {
		return 0, ErrCrashed
	}
	return f.node.cached.size, f.check(OpRead, 0)
}

func (f *memFile) Close() error {
	f.owner.disk.mu.Lock()
	defer f.owner.disk.mu.Unlock()
	err := f.check(OpRead, 0)
	f.closed = true
	return err
}
