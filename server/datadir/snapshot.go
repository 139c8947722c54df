package datadir

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
)

// SnapshotFile describes one snapshot by its footer.
type SnapshotFile struct {
	Zxid    Zxid   `json:"zxid"`
	File    string `json:"file"`
	Bytes   int64  `json:"bytes"`
	Blocks  int64  `json:"blocks"`
	Problem string `json:"problem,omitempty"`
}

// Snapshots lists a folder's snapshots, oldest first.
func (f Folder) Snapshots() ([]SnapshotFile, error) {
	o, zxids, err := f.listSnapshots()
	if err != nil {
		return nil, err
	}
	files := make([]SnapshotFile, len(zxids))
	for i, z := range zxids {
		info, err := snapshot.Stat(o.FS, o.DataDir, z)
		files[i] = SnapshotFile{Zxid: Zxid(z), File: snapshot.Path(o.DataDir, z), Bytes: info.Bytes, Blocks: info.Blocks}
		if format.IsDamage(err) {
			files[i].Problem = err.Error()
		} else if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (f Folder) listSnapshots() (store.Options, []zab.Zxid, error) {
	o, err := f.readable()
	if err != nil {
		return o, nil, err
	}
	zxids, err := snapshot.List(o.FS, o.DataDir)
	if err == nil && len(zxids) == 0 {
		err = fmt.Errorf("%s holds no zkd snapshot (`zkd backup` makes one from a log)", o.DataDir)
	}
	return o, zxids, err
}

// Node is a znode in a snapshot.
type Node struct {
	Path           string    `json:"path"`
	Data           []byte    `json:"data"`
	ACL            []ACL     `json:"acl"`
	Kind           string    `json:"kind"`
	TTLMs          int64     `json:"ttlMs,omitempty"`
	EphemeralOwner string    `json:"ephemeralOwner,omitempty"`
	Czxid          Zxid      `json:"czxid"`
	Mzxid          Zxid      `json:"mzxid"`
	Pzxid          Zxid      `json:"pzxid"`
	Ctime          time.Time `json:"ctime"`
	Mtime          time.Time `json:"mtime"`
	Version        int32     `json:"version"`
	Cversion       int32     `json:"cversion"`
	Aversion       int32     `json:"aversion"`
	NumChildren    int32     `json:"numChildren"`
}

func nodeOf(v tree.NodeView) Node {
	s := v.Stat
	n := Node{
		Path: v.Path, Data: v.Data, ACL: aclOf(v.ACL), Kind: v.Kind.String(), TTLMs: v.TTLMs,
		Czxid: Zxid(s.Czxid), Mzxid: Zxid(s.Mzxid), Pzxid: Zxid(s.Pzxid),
		Ctime: time.UnixMilli(s.Ctime).UTC(), Mtime: time.UnixMilli(s.Mtime).UTC(),
		Version: s.Version, Cversion: s.Cversion, Aversion: s.Aversion, NumChildren: s.NumChildren,
	}
	if v.Kind == tree.Ephemeral {
		n.EphemeralOwner = hexID(s.EphemeralOwner)
	}
	return n
}

// Snapshot is an open snapshot, read a block at a time.
type Snapshot struct {
	reader *snapshot.Reader
	file   string
}

// OpenSnapshot opens the snapshot at z, or the newest if z is zero.
func (f Folder) OpenSnapshot(z Zxid) (*Snapshot, error) {
	o, zxids, err := f.listSnapshots()
	if err != nil {
		return nil, err
	}
	at := zab.Zxid(z)
	if at == 0 {
		at = zxids[len(zxids)-1]
	} else if !slices.Contains(zxids, at) {
		return nil, fmt.Errorf("%s has no snapshot at %v, only at %v", o.DataDir, at, zxids)
	}
	r, err := snapshot.Open(o.FS, o.DataDir, at)
	if err != nil {
		return nil, err
	}
	return &Snapshot{reader: r, file: snapshot.Path(o.DataDir, at)}, nil
}

// Close releases the file.
func (s *Snapshot) Close() error { return s.reader.Close() }

// Get returns the node at path.
func (s *Snapshot) Get(path string) (Node, error) {
	if err := checkPath(path); err != nil {
		return Node{}, err
	}
	var found tree.NodeView
	err := s.from(path, func(v tree.NodeView) bool {
		found = v
		return false
	})
	if err == nil && found.Path != path {
		err = fmt.Errorf("%s has no node %q", s.file, path)
	}
	return nodeOf(found), err
}

// Below visits the children of the node at path, or all its descendants, in
// byte order, until visit fails.
func (s *Snapshot) Below(path string, descendants bool, visit func(Node) error) (visitErr error) {
	if _, err := s.Get(path); err != nil {
		return err
	}
	prefix := tree.ChildPrefix(path)
	err := s.from(prefix+"\x00", func(v tree.NodeView) bool {
		name, below := strings.CutPrefix(v.Path, prefix)
		if below && (descendants || !strings.Contains(name, "/")) {
			visitErr = visit(nodeOf(v))
		}
		return below && visitErr == nil
	})
	return cmp.Or(err, visitErr)
}

// from yields the nodes whose paths are not below first.
func (s *Snapshot) from(first string, yield func(tree.NodeView) bool) error {
	b, more, err := s.reader.Find(tree.BlockKey(first))
	for ; more; b, more, err = s.reader.Next() {
		views, err := tree.BlockNodes(b)
		if err != nil {
			return fmt.Errorf("%s: %w", s.file, err)
		}
		for _, v := range views {
			if v.Path >= first && !yield(v) {
				return nil
			}
		}
	}
	return err
}
