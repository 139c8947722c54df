package apache

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

// A snapshot is:
//
//	header    "ZKSN", version, database id
//	sessions  count, then id and timeout
//	ACLs      count, then number and list
//	nodes     path, data, ACL number and stat, parents first; the root's path is ""
//	end       "/"
//	seal      Adler-32 of all before it, then "/"
//
// From 3.6 a digest and a second seal may follow, and from 3.9 the zxid and a third.
const (
	snapshotMagic = "ZKSN"
	endOfNodes    = "/"
	openACLNumber = -1
	statSize      = 60
)

func readSnapshot(disk vfs.FS, f file) (*database, error) {
	handle, err := disk.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = handle.Close() }()
	in, err := decompress(f.path, io.NewSectionReader(handle, 0, math.MaxInt64))
	s := newStream(in)
	s.fail(err)
	if magic := string(s.take(4)); s.err == nil && magic != snapshotMagic || s.int32() != formatVersion && s.err == nil {
		return nil, errors.New("it is not a version-2 snapshot")
	}
	s.int64()

	db := newDatabase()
	db.base, db.last = f.path, f.zxid
	for n := s.count(); n > 0 && s.err == nil; n-- {
		id := s.int64()
		db.sessions[id] = s.int32()
	}
	acls := readACLs(s)
	for path := s.string(); path != endOfNodes && s.err == nil; path = s.string() {
		// An ACL made while the snapshot was written is missing here, and comes with the log.
		n := &node{data: s.buffer(), acl: acls[s.int64()], stat: readStat(s.record(statSize))}
		db.put(cmp.Or(path, "/"), n)
		if path != tree.ConfigPath { // its mzxid comes from a configuration file
			db.require(file{f.path, zab.Zxid(max(n.mzxid, n.pzxid))})
		}
	}
	if !readSeal(s) {
		return nil, cmp.Or(s.err, errors.New("it fails its checksum"))
	}
	// The tree is whole without what follows, which older releases do not write.
	trailer := s.record(8 + 4 + 8)
	d := digest{file: file{f.path, zab.Zxid(trailer.Int64())}, version: trailer.Int32(), sum: trailer.Int64()}
	if readSeal(s) {
		db.digest = d
		db.require(d.file)
	}
	return db, nil
}

func readACLs(s *stream) map[int64][]wire.ACL {
	acls := map[int64][]wire.ACL{openACLNumber: wire.OpenACL()}
	for n := s.count(); n > 0 && s.err == nil; n-- {
		number, list := s.int64(), []wire.ACL{}
		for entries := s.count(); entries > 0 && s.err == nil; entries-- {
			list = append(list, wire.ACL{Perms: wire.Perms(s.int32()), Scheme: s.string(), ID: s.string()})
		}
		acls[number] = list
	}
	return acls
}

func readSeal(s *stream) bool {
	want := int64(s.sum.Sum32())
	return s.int64() == want && s.string() == endOfNodes
}

// stat is what Apache stores of a Stat. Its cversion counts only creates.
type stat struct {
	czxid, mzxid, ctime, mtime  int64
	version, cversion, aversion int32
	owner, pzxid                int64
}

func readStat(r *wire.Reader) stat {
	return stat{r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int32(), r.Int32(), r.Int32(), r.Int64(), r.Int64()}
}

func (s stat) append(dst []byte) []byte {
	dst = appendInt64s(dst, s.czxid, s.mzxid, s.ctime, s.mtime)
	return appendInt64s(s.appendVersions(dst), s.owner, s.pzxid)
}

func (s stat) appendVersions(dst []byte) []byte {
	return wire.AppendInt32(wire.AppendInt32(wire.AppendInt32(dst, s.version), s.cversion), s.aversion)
}

func appendInt64s(dst []byte, values ...int64) []byte {
	for _, v := range values {
		dst = wire.AppendInt64(dst, v)
	}
	return dst
}
