package apache

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

type txn struct {
	session   int64
	zxid      zab.Zxid
	timeMs    int64
	op        wire.Op
	timeoutMs int32
	changes   []change
	digest    digest // of the tree after it; from 3.6
}

type change struct {
	op      wire.Op // OpCreate, OpDelete, OpSetData or OpSetACL
	path    string
	data    []byte
	acl     []wire.ACL
	version int32 // for a create, the parent's cversion
	owner   int64
}

const digestSize = 4 + 8

func parseTxn(record []byte) (*txn, error) {
	r := wire.NewReader(record)
	t := &txn{session: r.Int64()}
	r.Int32() // the client's xid
	t.zxid, t.timeMs, t.op = zab.Zxid(r.Int64()), r.Int64(), wire.Op(r.Int32())
	var err error
	switch t.op {
	case wire.OpCreateSession:
		t.timeoutMs = r.Int32()
	case wire.OpCloseSession:
		t.parseClose(&r)
	case wire.OpMulti:
		err = t.parseMulti(&r)
	default:
		err = t.parseChange(t.op, &r)
	}
	if err = errors.Join(err, r.Err()); err != nil {
		return nil, fmt.Errorf("the txn with zxid %#x cannot be read: %w", uint64(t.zxid), err)
	}
	if len(r.Rest()) == digestSize {
		t.digest.version, t.digest.sum = r.Int32(), r.Int64()
	}
	return t, nil
}

// parseClose reads the list of ephemerals, which 3.6 added and a setting can leave out.
func (t *txn) parseClose(r *wire.Reader) {
	list := wire.NewReader(r.Rest())
	paths := list.Strings()
	if left := len(list.Rest()); list.Err() != nil || left != 0 && left != digestSize {
		return
	}
	*r = list
	for _, path := range paths {
		t.changes = append(t.changes, change{op: wire.OpDelete, path: path})
	}
}

func (t *txn) parseMulti(r *wire.Reader) error {
	failed := false
	for n := r.Int32(); n > 0 && r.Err() == nil; n-- {
		op := wire.Op(r.Int32())
		part := wire.NewReader(r.Buffer())
		if err := errors.Join(t.parseChange(op, &part), part.Err()); err != nil {
			return err
		}
		failed = failed || op == wire.OpError
	}
	if failed {
		t.changes = nil
	}
	return nil
}

func (t *txn) parseChange(op wire.Op, r *wire.Reader) error {
	var c change
	switch op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL:
		c = t.parseCreate(op, r)
	case wire.OpDelete, wire.OpDeleteContainer:
		c = change{op: wire.OpDelete, path: r.String()}
	case wire.OpSetData, wire.OpReconfig:
		c = change{op: wire.OpSetData, path: r.String(), data: bytes.Clone(r.Buffer()), version: r.Int32()}
	case wire.OpSetACL:
		c = change{op: op, path: r.String(), acl: r.ACLs(), version: r.Int32()}
	case wire.OpCheck:
		r.Buffer()
		r.Int32()
		return nil
	case wire.OpError:
		r.Int32()
		return nil
	default:
		return fmt.Errorf("its type %d is unknown", int32(op))
	}
	t.changes = append(t.changes, c)
	return nil
}

func (t *txn) parseCreate(op wire.Op, r *wire.Reader) change {
	c := change{op: wire.OpCreate, path: r.String(), data: bytes.Clone(r.Buffer()), acl: r.ACLs()}
	switch op {
	case wire.OpCreateContainer:
		c.version, c.owner = r.Int32(), containerOwner
	case wire.OpCreateTTL:
		c.version, c.owner = r.Int32(), ttlOwner|r.Int64()
	default:
		if r.Bool() {
			c.owner = t.session
		}
		c.version = r.Int32()
	}
	return c
}
