package client

import (
	"time"

	"github.com/go-zookeeper/zk"
)

// AnyVersion makes a write unconditional.
const AnyVersion = -1

// Stat is a node's metadata. A zxid is the position of a write in the ensemble's history.
type Stat struct {
	Czxid          int64 // created the node
	Mzxid          int64 // last set its data
	Pzxid          int64 // last added or removed a child
	Ctime, Mtime   time.Time
	Version        int32 // counts changes to the data
	Cversion       int32 // counts changes to the list of children
	Aversion       int32 // counts changes to the ACL
	EphemeralOwner int64 // a session's id, or 0
	DataLength     int32
	NumChildren    int32
}

func statOf(s *zk.Stat) Stat {
	if s == nil {
		return Stat{}
	}
	return Stat{
		Czxid: s.Czxid, Mzxid: s.Mzxid, Pzxid: s.Pzxid,
		Ctime: time.UnixMilli(s.Ctime), Mtime: time.UnixMilli(s.Mtime),
		Version: s.Version, Cversion: s.Cversion, Aversion: s.Aversion,
		EphemeralOwner: s.EphemeralOwner, DataLength: s.DataLength, NumChildren: s.NumChildren,
	}
}

// Perm is a set of permissions.
type Perm int32

// PermCreate and PermDelete govern a node's children, and PermAdmin its ACL.
const (
	PermRead Perm = 1 << iota
	PermWrite
	PermCreate
	PermDelete
	PermAdmin
	PermAll = PermRead | PermWrite | PermCreate | PermDelete | PermAdmin
)

// ACL is one entry of a node's access list.
type ACL struct {
	Perms  Perm
	Scheme string
	ID     string
}

// WorldACL grants perms to anyone.
func WorldACL(perms Perm) ACL { return ACL{perms, "world", "anyone"} }

// DigestACL grants perms to whoever presents Digest(user, password).
func DigestACL(perms Perm, user, password string) ACL {
	return ACL{perms, "digest", zk.DigestACL(int32(perms), user, password)[0].ID}
}

// encodeACL returns the list in the library's form, and its size on the wire.
func encodeACL(acl []ACL) (entries []zk.ACL, size int) {
	size = intSize
	for _, a := range acl {
		entries = append(entries, zk.ACL{Perms: int32(a.Perms), Scheme: a.Scheme, ID: a.ID})
		size += intSize + sizeOf(a.Scheme) + sizeOf(a.ID)
	}
	return entries, size
}
