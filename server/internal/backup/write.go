package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/txnlog"
)

// Member returns the folders of a member of a new ensemble as a target, on any
// disk. They may exist and hold other files, but no data. Members that are given
// the same State hold the same history.
func Member(to store.Options) Target {
	logDir := filepath.Clean(cmp.Or(to.LogDir, to.DataDir))
	// Abs fails only without a working folder, and then so does any use of a relative name.
	absoluteLogDir, _ := filepath.Abs(logDir)
	t := Target{
		Disk:     vfs.OrOS(to.FS),
		Dirs:     []string{filepath.Clean(to.DataDir), logDir},
		Mark:     store.UnfinishedFile,
		MarkText: fmt.Sprintf("A zkd restore, import or backup has not finished writing this folder.\nIts log is in %q.\n", absoluteLogDir),
		Writes:   func(name string) bool { return store.IsData(name) && !strings.Contains(name, ".damaged") },
	}
	t.Vet = t.vetMember
	to.FS, to.Filling = alreadyLocked{t.Disk}, true
	t.Fill = func(s State) error {
		st, _, err := store.Open(to)
		if err != nil {
			return err
		}
		return errors.Join(s.fill(st), st.Close())
	}
	return t
}

// alreadyLocked lets a store open folders whose locks [Copy] holds.
type alreadyLocked struct{ vfs.FS }

func (alreadyLocked) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (s State) fill(st *store.Store) error {
	if s.Zxid != 0 {
		if err := st.BeginReceive(s.Zxid, nil); err != nil {
			return err
		}
		image := s.Tree.Image()
		defer image.Close()
		for b, more := image.Next(); more; b, more = image.Next() {
			if err := st.Receive(b); err != nil {
				return err
			}
		}
		if _, _, err := st.Install(); err != nil {
			return err
		}
	}
	accepted, current := s.Epochs()
	return st.StoreEpochs(zab.Epochs{Accepted: accepted, PromisedTo: zab.Nobody, Current: current, Standing: zab.Intact})
}

// Epochs returns the epochs to start from, neither of which is behind the zxid.
func (s State) Epochs() (accepted, current uint32) {
	current = max(s.Current, s.Zxid.Epoch())
	return max(s.Accepted, current), current
}

func (t Target) vetMember() (marked bool, err error) {
	text, err := vfs.ReadFile(t.Disk, filepath.Join(t.Dirs[0], t.Mark))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	marked, sameLogDir := err == nil, string(text) == t.MarkText
	for _, dir := range t.Dirs {
		names, err := vfs.ListIfExists(t.Disk, dir)
		if err != nil {
			return false, err
		}
		for _, name := range names {
			leftover := t.Writes(name) && (marked && t.isFirst(dir) || sameLogDir && strings.HasPrefix(name, "log."))
			if store.IsData(name) && !leftover || name == "version-2" {
				return false, Occupied(dir, name)
			}
		}
		if err := refuseEntries(t.Disk, dir); err != nil {
			return false, err
		}
	}
	return marked, nil
}

// refuseEntries keeps a stale mark from costing a server its log, as when the log
// folder has since been given to another data folder. A copy logs no entry.
func refuseEntries(disk vfs.FS, dir string) error {
	log := txnlog.Options{FS: disk, Dir: dir}
	segments, err := txnlog.Segments(log)
	if err != nil {
		return err
	}
	for _, follows := range segments {
		if _, err := txnlog.Scan(log, follows, func(zab.Entry) error { return Occupied(dir, "a log with entries") }); err != nil {
			return err
		}
	}
	return nil
}
