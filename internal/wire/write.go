package wire

// Write is any request that changes or checks one node, alone or as a part of
// a multi. The fields that its Op does not have are zero.
type Write struct {
	Op      Op
	Path    string
	Data    []byte
	ACL     []ACL
	Version int32
	Mode    CreateMode
	TTLMs   int64
}

// Parse reads the body of an op into q. It returns false if the body is
// malformed, or op is no write. Even then it reads the path.
func (q *Write) Parse(r *Reader, op Op) bool {
	*q = Write{Op: op, Path: r.String()}
	switch op {
	case OpCreate, OpCreate2, OpCreateContainer:
		q.Data, q.ACL, q.Mode = r.Buffer(), r.ACLs(), CreateMode(r.Int32())
	case OpCreateTTL:
		q.Data, q.ACL, q.Mode, q.TTLMs = r.Buffer(), r.ACLs(), CreateMode(r.Int32()), r.Int64()
	case OpDelete, OpCheck:
		q.Version = r.Int32()
	case OpSetData:
		q.Data, q.Version = r.Buffer(), r.Int32()
	case OpSetACL:
		q.ACL, q.Version = r.ACLs(), r.Int32()
	default:
		return false
	}
	return r.Err() == nil
}
