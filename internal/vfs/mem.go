package vfs

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrCrashed is what a handle or a [Mem.Process] returns after a crash.
var ErrCrashed = errors.New("the process has crashed")

// Op names an operation on a [Mem].
type Op string

// The operations that a [Hook] sees.
const (
	OpCreate   Op = "create"
	OpOpen     Op = "open"
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpTruncate Op = "truncate"
	OpSync     Op = "sync"
	OpRename   Op = "rename"
	OpRemove   Op = "remove"
	OpMkdir    Op = "mkdir"
	OpList     Op = "list"
	OpSyncDir  Op = "syncdir"
	OpLock     Op = "lock"
)

// Mutates reports whether the operation changes what is, or may end up, on the disk.
func (o Op) Mutates() bool { return o != OpOpen && o != OpRead && o != OpList && o != OpLock }

// Hook runs before an operation, outside the disk's lock, so it may block or
// cut the power. If it returns an error the operation fails and does nothing,
// except that a failed OpSync acts as on ext4: the unsynced pages stay
// readable, but reach the disk only if they are written again.
type Hook func(op Op, path string) error

// Mem is a disk in memory. It is deterministic and safe for concurrent use.
type Mem struct {
	memFS
	hook atomic.Pointer[Hook]

	mu       sync.Mutex
	dirs     map[string]*directory
	locks    map[string]bool
	life     uint64 // rises with each crash
	version  uint64
	capacity int64
	readOnly bool
}

// NewMem returns an empty disk.
func NewMem() *Mem {
	m := &Mem{dirs: map[string]*directory{}, locks: map[string]bool{}, life: 1}
	m.memFS = memFS{disk: m}
	return m
}

// Process returns the disk as the running process sees it: after the next
// crash, every call fails with [ErrCrashed]. Give it to a server whose
// goroutines may outlive the crash.
func (m *Mem) Process() FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	return memFS{disk: m, born: m.life}
}

// SetHook installs a hook, or removes it if h is nil. It outlasts crashes.
func (m *Mem) SetHook(h Hook) { m.hook.Store(&h) }

// SetCapacity makes writes fail with ENOSPC if they would grow the files beyond
// this many bytes in all. Zero is no limit.
func (m *Mem) SetCapacity(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.capacity = bytes
}

// Used returns the size of all files together.
func (m *Mem) Used() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used()
}

func (m *Mem) used() (bytes int64) {
	for _, d := range m.dirs {
		for _, n := range d.names {
			bytes += n.cached.size
		}
	}
	return bytes
}

// Crash kills the process: handles and locks die, and the page cache survives.
func (m *Mem) Crash() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crash()
}

func (m *Mem) crash() {
	m.life++
	m.locks = map[string]bool{}
}

// PowerCut is a crash that also empties the page cache. Each unsynced sector and
// name is lost, kept or torn as rng decides. With a nil rng all are lost.
func (m *Mem) PowerCut(rng *rand.Rand) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crash()
	m.version++
	for _, dir := range slices.Sorted(maps.Keys(m.dirs)) {
		m.dirs[dir].powerCut(rng)
	}
}

// Wipe is a crash that leaves the disk empty.
func (m *Mem) Wipe() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crash()
	m.version++
	clear(m.dirs)
}

// Durable returns a read-only copy of what PowerCut(nil) would leave. It shares
// the files' contents, so its cost depends only on their number.
func (m *Mem) Durable() *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	clone := NewMem()
	clone.readOnly = true
	for path, d := range m.dirs {
		names := make(map[string]*inode, len(d.durable))
		for name, n := range d.durable {
			n.shared = true
			names[name] = &inode{cached: n.durable, durable: n.durable}
		}
		clone.dirs[path] = &directory{names: names, durable: names}
	}
	return clone
}

// Version rises whenever [Mem.Durable] may have changed, so that a checker can
// skip a disk that it has already seen.
func (m *Mem) Version() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.version
}

// Files returns the path of every file, sorted.
func (m *Mem) Files() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var paths []string
	for dir, d := range m.dirs {
		for name := range d.names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	slices.Sort(paths)
	return paths
}

// Flip inverts one durable byte of a file, and the cached copy with it.
func (m *Mem) Flip(path string, offset int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, err := m.find(path)
	if err == nil && (m.readOnly || offset < 0 || offset >= n.durable.size) {
		err = fs.ErrInvalid
	}
	if err != nil {
		return &fs.PathError{Op: "flip", Path: path, Err: err}
	}
	m.version++
	n.flip(offset)
	return nil
}

func (m *Mem) parent(path string) (d *directory, name string, err error) {
	if d = m.dirs[filepath.Dir(path)]; d == nil {
		return nil, "", fs.ErrNotExist
	}
	return d, filepath.Base(path), nil
}

func (m *Mem) find(path string) (*inode, error) {
	d, name, err := m.parent(path)
	if err != nil || d.names[name] == nil {
		return nil, fs.ErrNotExist
	}
	return d.names[name], nil
}
