package tree

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/zkd/zkd/internal/pack"
	"github.com/zkd/zkd/internal/zab"
)

// An image is one header block, then node blocks in path order, then session
// blocks in order of ID. A block's data is a run of msgpack records:
//
//	key "h"            [format, nodes, sessions, digest]
//	key "n"+first path [path, data, acl, czxid, mzxid, pzxid, ctime, mtime,
//	                    version, aversion, creates, children, kind, tenure]...
//	key "s"+ordinal    [id, timeout, password]...
//
// A nil acl repeats the one before it in the block.
const (
	headerKey, nodesKey, sessionsKey        = 'h', 'n', 's'
	headerFields, nodeFields, sessionFields = 4, 14, 3

	imageFormat = 1
	blockSize   = 64 << 10

	// maxKeyPath is how much of a path goes into a key: paths have no limit,
	// and bbolt's keys do. A key cut short gains a zero and the block's ordinal.
	maxKeyPath = 1024
)

// BlockKey returns the key by which to find a node in an image. The node is in
// the last block whose key is not above it, or, if the path is longer than a
// key holds, in one of the following blocks whose keys start with it.
func BlockKey(path string) []byte {
	return append([]byte{nodesKey}, path[:min(len(path), maxKeyPath)]...)
}

func nodeBlockKey(first string, ordinal uint64) []byte {
	if len(first) <= maxKeyPath {
		return BlockKey(first)
	}
	return binary.BigEndian.AppendUint64(append(BlockKey(first), 0), ordinal)
}

// BlockNodes returns the nodes in one block of an image. Some blocks hold none.
func BlockNodes(b zab.Block) ([]NodeView, error) {
	if len(b.Key) == 0 || b.Key[0] != nodesKey {
		return nil, nil
	}
	nodes, err := unpackNodes(nil, b.Data, &aclTable{})
	var views []NodeView
	for i := range nodes {
		views = append(views, nodes[i].view())
	}
	return views, err
}

type header struct {
	nodes, sessions int64
	digest          uint64
}

func (t *Tree) header() header {
	return header{int64(t.nodes.Len()), int64(t.sessions.Len()), t.digest}
}

func (h header) String() string {
	return fmt.Sprintf("%d nodes, %d sessions and digest %016x", h.nodes, h.sessions, h.digest)
}

func packHeader(h header) []byte {
	dst := pack.Int(pack.Array(nil, headerFields), imageFormat)
	return pack.Int(pack.Int(pack.Int(dst, h.nodes), h.sessions), int64(h.digest))
}

func unpackHeader(data []byte) (header, error) {
	r := pack.NewReader(data)
	r.Array() // a later format may have other fields, and deserves the better error
	if format := r.Int64(); r.Err() == nil && format != imageFormat {
		return header{}, fmt.Errorf("the tree is in format %d, and this release reads format %d", format, imageFormat)
	}
	h := header{r.Int64(), r.Int64(), uint64(r.Int64())}
	return h, r.Finish()
}

func packNode(dst, path []byte, n *body, previous *aclList) []byte {
	dst = packData(pack.String(pack.Array(dst, nodeFields), path), n.data, n.null)
	if previous != nil && previous.key == n.acl.key {
		dst = pack.Nil(dst)
	} else {
		dst = packACL(dst, n.ACL())
	}
	for _, v := range [...]int64{
		n.czxid, n.mzxid, n.pzxid, n.ctime, n.mtime,
		int64(n.version), int64(n.aversion), int64(n.creates), int64(n.children), int64(n.kind), n.tenure,
	} {
		dst = pack.Int(dst, v)
	}
	return dst
}

// unpackNodes appends the nodes in a block. Their data aliases the block's.
func unpackNodes(nodes []Node, data []byte, acls *aclTable) ([]Node, error) {
	var codec Codec
	var list *aclList
	var paths strings.Builder // one allocation serves many
	paths.Grow(len(data) / 8)
	r := pack.NewReader(data)
	for r.More() {
		r.Record(nodeFields)
		path, content := r.Text(), r.Binary()
		if list == nil || !r.Nil() {
			list = acls.intern(codec.unpackACL(&r))
		}
		paths.Write(path)
		n := Node{path: paths.String()[paths.Len()-len(path):]}
		n.acl, n.state = list, state{
			czxid: r.Int64(), mzxid: r.Int64(), pzxid: r.Int64(), ctime: r.Int64(), mtime: r.Int64(),
			version: r.Int32(), aversion: r.Int32(), creates: r.Int32(), children: r.Int32(),
			kind: unpackKind(&r), tenure: r.Int64(),
		}
		if n.setData(content); r.Err() == nil {
			nodes = append(nodes, n)
		}
	}
	return nodes, r.Err()
}

func packSession(dst []byte, s Session) []byte {
	return pack.Binary(pack.Int(pack.Int(pack.Array(dst, sessionFields), s.ID), s.TimeoutMs), s.Password[:])
}

func unpackSessions(data []byte, visit func(Session) error) error {
	r := pack.NewReader(data)
	for r.More() {
		r.Record(sessionFields)
		s := Session{r.Int64(), r.Int32(), unpackPassword(&r)}
		if err := errors.Join(r.Err(), visit(s)); err != nil {
			return err
		}
	}
	return nil
}
