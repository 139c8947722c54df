package wire

// Stat is a node's metadata, as clients see it.
type Stat struct {
	Czxid, Mzxid                int64
	Ctime, Mtime                int64
	Version, Cversion, Aversion int32
	EphemeralOwner              int64
	DataLength, NumChildren     int32
	Pzxid                       int64
}

// Stat reads a Stat.
func (r *Reader) Stat() Stat {
	return Stat{
		Czxid: r.Int64(), Mzxid: r.Int64(), Ctime: r.Int64(), Mtime: r.Int64(),
		Version: r.Int32(), Cversion: r.Int32(), Aversion: r.Int32(),
		EphemeralOwner: r.Int64(), DataLength: r.Int32(), NumChildren: r.Int32(), Pzxid: r.Int64(),
	}
}

// AppendStat appends a Stat.
func AppendStat(dst []byte, s Stat) []byte {
	dst = AppendInt64(AppendInt64(dst, s.Czxid), s.Mzxid)
	dst = AppendInt64(AppendInt64(dst, s.Ctime), s.Mtime)
	dst = AppendInt32(AppendInt32(AppendInt32(dst, s.Version), s.Cversion), s.Aversion)
	dst = AppendInt64(dst, s.EphemeralOwner)
	dst = AppendInt32(AppendInt32(dst, s.DataLength), s.NumChildren)
	return AppendInt64(dst, s.Pzxid)
}

// AnyVersion matches whatever version a node has.
const AnyVersion int32 = -1

// Perms is a set of permissions.
type Perms int32

// The permissions.
const (
	PermRead Perms = 1 << iota
	PermWrite
	PermCreate
	PermDelete
	PermAdmin
	PermAll = PermRead | PermWrite | PermCreate | PermDelete | PermAdmin
)

// ACL is one entry of an access control list.
type ACL struct {
	Perms      Perms
	Scheme, ID string
}

// OpenACL returns the list that lets anyone do anything.
func OpenACL() []ACL { return []ACL{{PermAll, "world", "anyone"}} }

// ACLs reads an access control list. Only null yields nil.
func (r *Reader) ACLs() []ACL {
	n := r.count(12)
	if n < 0 {
		return nil
	}
	list := make([]ACL, n)
	for i := range list {
		list[i] = ACL{Perms(r.Int32()), r.stringLikely("world"), r.stringLikely("anyone")}
	}
	return list
}

// stringLikely reads a string, without allocating if it is the usual one.
func (r *Reader) stringLikely(usual string) string {
	if b := r.Buffer(); string(b) != usual {
		return string(b)
	}
	return usual
}

// AppendACLs appends an access control list.
func AppendACLs(dst []byte, list []ACL) []byte {
	dst = AppendInt32(dst, int32(len(list)))
	for _, a := range list {
		dst = AppendString(AppendString(AppendInt32(dst, int32(a.Perms)), a.Scheme), a.ID)
	}
	return dst
}

// CreateMode is the flags field of a create: an enumeration, not a bit set.
type CreateMode int32

// The create modes.
const (
	ModePersistent CreateMode = iota
	ModeEphemeral
	ModeSequential
	ModeEphemeralSequential
	ModeContainer
	ModeTTL
	ModeTTLSequential
)

// Known reports whether m is one of the modes.
func (m CreateMode) Known() bool { return m >= ModePersistent && m <= ModeTTLSequential }

// IsEphemeral reports whether the node ends with its session.
func (m CreateMode) IsEphemeral() bool { return m == ModeEphemeral || m == ModeEphemeralSequential }

// IsSequential reports whether the server appends a counter to the name.
func (m CreateMode) IsSequential() bool {
	return m == ModeSequential || m == ModeEphemeralSequential || m == ModeTTLSequential
}

// IsTTL reports whether the node has a time to live.
func (m CreateMode) IsTTL() bool { return m == ModeTTL || m == ModeTTLSequential }

// HandoverPath is zkd's own. The super user deletes it, or a member's id below it, to make the
// leader yield. No such node exists.
const HandoverPath = "/zookeeper/handover"
