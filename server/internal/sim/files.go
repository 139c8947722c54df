package sim

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
)

// This file is what hands and worn disks do to the files of a stopped member.

type folders struct{ data, log string }

func must(err error) {
	if err != nil {
		violate("panic", "the operator: %v", err)
	}
}

// filesOf returns the paths of the files whose names have one of the prefixes.
func filesOf(disk *vfs.Mem, in folders, prefixes ...string) []string {
	return slices.DeleteFunc(disk.Files(), func(path string) bool {
		dir, name := filepath.Dir(path), filepath.Base(path)
		named := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		return !named || dir != in.data && dir != in.log || strings.Count(name, ".") > 1
	})
}

func (m *member) freshFolder() string { return fmt.Sprint("/typo", m.w.events) }

func (m *member) putFile(dir, name string, data []byte) {
	must(m.disk.MkdirAll(dir))
	must(vfs.WriteFile(m.disk, filepath.Join(dir, name), data))
	must(m.disk.SyncDir(dir))
}

func (m *member) removeFile(path string) {
	must(m.disk.Remove(path))
	must(m.disk.SyncDir(filepath.Dir(path)))
}

// replaceFiles takes all files of some kinds from another disk.
func (m *member) replaceFiles(from *vfs.Mem, kinds []string) {
	for _, path := range filesOf(m.disk, m.folders, kinds...) {
		m.removeFile(path)
	}
	for _, path := range filesOf(from, m.folders, kinds...) {
		m.putFile(filepath.Dir(path), filepath.Base(path), contents(from, path))
	}
}

func contents(disk *vfs.Mem, path string) []byte {
	data, err := vfs.ReadFile(disk, path)
	must(err)
	return data
}

// wipe empties the disk.
func (m *member) wipe() {
	m.crash()
	m.w.logf("%v is wiped", m)
	m.w.check.damaging(m)
	m.disk.Wipe()
}

// harm changes a file whose name has the prefix, or each such file.
func (m *member) harm(prefix string, each bool, change func(data []byte) []byte) {
	paths := filesOf(m.disk, m.folders, prefix)
	if len(paths) > 0 && !each {
		paths = []string{pick(m.w.rng, paths...)}
	}
	for _, path := range paths {
		m.harmFile(path, change)
	}
}

// harmFile removes the file if change returns nil.
func (m *member) harmFile(path string, change func(data []byte) []byte) {
	data := contents(m.disk, path)
	if len(data) == 0 {
		return
	}
	m.w.logf("%v's %s is harmed", m, path)
	if data = change(data); data == nil {
		m.removeFile(path)
	} else {
		m.putFile(filepath.Dir(path), filepath.Base(path), data)
	}
}

func (w *world) flip(data []byte) []byte {
	data[w.rng.IntN(len(data))] ^= 0xff
	return data
}

// ruin zeroes or garbles the sector that holds a byte.
func (w *world) ruin(data []byte, at int) []byte {
	size, zeroed := pick(w.rng, 512, 512, 4096), w.oneIn(2)
	for i := at / size * size; i < min(at/size*size+size, len(data)); i++ {
		if data[i] = 0; !zeroed {
			data[i] = byte(w.rng.Uint32())
		}
	}
	return data
}

func (r *run) harmSome(m *member, change func([]byte) []byte) func() {
	m.harm(pick(r.rng, "log.", "log.", "snapshot.", "epochs."), r.oneIn(3), change)
	return nil
}

func (r *run) flipBytes(m *member) func() { return r.harmSome(m, r.flip) }

func (r *run) ruinSectors(m *member) func() {
	return r.harmSome(m, func(data []byte) []byte { return r.ruin(data, r.rng.IntN(len(data))) })
}

// loseFile removes files, or cuts them short.
func (r *run) loseFile(m *member) func() {
	return r.harmSome(m, func(data []byte) []byte { return pick(r.rng, nil, data[:r.rng.IntN(len(data))]) })
}

// ruinLastSectors strikes where nothing follows that would give it away.
func (r *run) ruinLastSectors(m *member) func() {
	if segments := filesOf(m.disk, m.folders, "log."); len(segments) > 0 {
		m.harmFile(slices.Max(segments), func(data []byte) []byte {
			return r.ruin(data, max(len(bytes.TrimRight(data, "\x00"))-1, 0))
		})
	}
	return nil
}
