package tree

import (
	"fmt"
	"strings"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// Origin names the connection that awaits a txn's reply.
type Origin struct {
	Member zab.ID
	Conn   uint64 // zero if nobody waits
}

// Txn states the outcome of a request. Applying it involves no judgement, so a
// later release with other rules still replays it to the same tree.
type Txn struct {
	Origin  Origin
	Session int64
	Xid     int32
	Op      wire.Op
	Time    int64     // milliseconds since 1970
	Code    wire.Code // unless OK, the tree does not change

	// Changes has one item for a plain write and one for each part of a
	// multi. Closing a session lists none: it takes all the session's
	// ephemerals, which could be more than an entry holds.
	Changes []Change

	// TimeoutMs and Password describe the session that OpCreateSession opens.
	TimeoutMs int32
	Password  [16]byte
}

// Change is what happens to one node. Its Op says which fields count.
type Change struct {
	Op      wire.Op    // a create, delete, setData, setACL, check, reconfig or error
	Path    string     // with its sequential suffix
	Data    []byte     // create, setData, reconfig
	ACL     []wire.ACL // create, setACL
	Version int32      // the new version (setData), aversion (setACL) or parent's create count
	Kind    Kind       // create
	Tenure  int64      // create: an ephemeral's session, or a TTL in milliseconds
	Code    wire.Code  // error: what this part of a failed multi reports
}

// Resumed returns the connection that the txn's session has moved to, if it records that. It is
// dressed as a failed createSession, which the first release applies as nothing, and its
// connection is inverted, so that the first release answers nobody with it.
func (txn *Txn) Resumed() (to Origin, ok bool) {
	return Origin{txn.Origin.Member, ^txn.Origin.Conn}, txn.Op == wire.OpCreateSession && txn.Code == wire.SessionMoved
}

// Paths returns the paths that the txn names.
func (txn *Txn) Paths() []string {
	var paths []string
	for i := range txn.Changes {
		if path := txn.Changes[i].Path; path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// String describes the txn on one line. It shows no data and no secrets, and
// quotes paths.
func (txn *Txn) String() string {
	if to, ok := txn.Resumed(); ok {
		return fmt.Sprintf("session %#x resumed on member %d", uint64(txn.Session), to.Member)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "session %#x xid %d", uint64(txn.Session), txn.Xid)
	if len(txn.Changes) != 1 || txn.Changes[0].Op != txn.Op {
		fmt.Fprintf(&b, " %v", txn.Op)
	}
	if txn.Code != wire.OK {
		fmt.Fprintf(&b, " failed: %v", txn.Code)
		return b.String()
	}
	if txn.Op == wire.OpCreateSession {
		fmt.Fprintf(&b, " timeout %d ms", txn.TimeoutMs)
	}
	for i := range txn.Changes {
		if i > 0 {
			b.WriteByte(';')
		}
		txn.Changes[i].describe(&b)
	}
	return b.String()
}

func (c *Change) describe(b *strings.Builder) {
	fmt.Fprintf(b, " %v %q", c.Op, c.Path)
	switch {
	case c.Op.IsCreate() || c.Op == wire.OpReconfig:
		fmt.Fprintf(b, " %d bytes", len(c.Data))
	case c.Op == wire.OpSetData:
		fmt.Fprintf(b, " %d bytes version %d", len(c.Data), c.Version)
	case c.Op == wire.OpSetACL:
		fmt.Fprintf(b, " %d entries version %d", len(c.ACL), c.Version)
	}
	if c.Kind != Persistent {
		fmt.Fprintf(b, " %v", c.Kind)
	}
	if c.Kind == TTL {
		fmt.Fprintf(b, " %d ms", c.Tenure)
	}
}
