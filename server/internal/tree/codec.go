package tree

import (
	"fmt"

	"github.com/zkd/zkd/internal/pack"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// Codec turns txns into msgpack and back:
//
//	txn    [member, conn, session, xid, op, time, code, opened, [change...]]
//	opened nil, or [timeout, password] for createSession
//	change [op, path, data, acl, version, kind, tenure, code]
//	acl    [[perms, scheme, id]...]
//
// Each goroutine needs its own.
type Codec struct {
	lastACL []wire.ACL // consecutive txns mostly share one
}

const (
	txnFields    = 9
	changeFields = 8
	aclFields    = 3
)

// NewCodec returns a Codec.
func NewCodec() *Codec { return &Codec{} }

// Append appends the encoding of txn to dst.
func (*Codec) Append(dst []byte, txn *Txn) []byte {
	dst = pack.Array(dst, txnFields)
	dst = pack.Int(pack.Int(dst, txn.Origin.Member), int64(txn.Origin.Conn))
	dst = pack.Int(pack.Int(pack.Int(dst, txn.Session), txn.Xid), txn.Op)
	dst = pack.Int(pack.Int(dst, txn.Time), txn.Code)
	if txn.Op == wire.OpCreateSession {
		dst = pack.Binary(pack.Int(pack.Array(dst, 2), txn.TimeoutMs), txn.Password[:])
	} else {
		dst = pack.Nil(dst)
	}
	dst = pack.Array(dst, len(txn.Changes))
	for i := range txn.Changes {
		c := &txn.Changes[i]
		dst = pack.String(pack.Int(pack.Array(dst, changeFields), c.Op), c.Path)
		dst = packACL(packData(dst, c.Data, c.Data == nil), c.ACL)
		dst = pack.Int(pack.Int(pack.Int(pack.Int(dst, c.Version), c.Kind), c.Tenure), c.Code)
	}
	return dst
}

// Decode overwrites txn and reuses its Changes, whose Data then alias data.
func (c *Codec) Decode(data []byte, txn *Txn) error {
	r := pack.NewReader(data)
	r.Record(txnFields)
	*txn = Txn{
		Origin:  Origin{zab.ID(r.Int64()), uint64(r.Int64())},
		Session: r.Int64(), Xid: r.Int32(), Op: wire.Op(r.Int32()), Time: r.Int64(), Code: wire.Code(r.Int32()),
		Changes: txn.Changes[:0],
	}
	if txn.Op == wire.OpCreateSession {
		r.Record(2)
		txn.TimeoutMs, txn.Password = r.Int32(), unpackPassword(&r)
	} else if !r.Nil() {
		r.Expected("nil")
	}
	for n := r.Array(); n > 0 && r.Err() == nil; n-- {
		r.Record(changeFields)
		txn.Changes = append(txn.Changes, Change{
			Op: wire.Op(r.Int32()), Path: string(r.Text()), Data: r.Binary(), ACL: c.unpackACL(&r),
			Version: r.Int32(), Kind: unpackKind(&r), Tenure: r.Int64(), Code: wire.Code(r.Int32()),
		})
	}
	if err := r.Finish(); err != nil {
		return fmt.Errorf("decoding a txn: %w", err)
	}
	return nil
}

func packData(dst, data []byte, null bool) []byte {
	if null {
		return pack.Nil(dst)
	}
	return pack.Binary(dst, data)
}

func packACL(dst []byte, list []wire.ACL) []byte {
	dst = pack.Array(dst, len(list))
	for _, a := range list {
		dst = pack.String(pack.String(pack.Int(pack.Array(dst, aclFields), a.Perms), a.Scheme), a.ID)
	}
	return dst
}

func (c *Codec) unpackACL(r *pack.Reader) []wire.ACL {
	n := r.Array()
	var list []wire.ACL
	for i := 0; i < n && r.Err() == nil; i++ {
		r.Record(aclFields)
		perms, scheme, id := wire.Perms(r.Int32()), r.Text(), r.Text()
		if last := c.lastACL; n == 1 && len(last) == 1 &&
			last[0].Perms == perms && last[0].Scheme == string(scheme) && last[0].ID == string(id) {
			return last
		}
		list = append(list, wire.ACL{Perms: perms, Scheme: string(scheme), ID: string(id)})
	}
	if n == 1 {
		c.lastACL = list
	}
	return list
}

func unpackKind(r *pack.Reader) Kind {
	kind := r.Int64()
	if kind < int64(Persistent) || kind > int64(TTL) {
		r.Expected("a kind of node")
	}
	return Kind(kind)
}

func unpackPassword(r *pack.Reader) (password [16]byte) {
	raw := r.Binary()
	if len(raw) != len(password) {
		r.Expected("a password")
	}
	copy(password[:], raw)
	return password
}
