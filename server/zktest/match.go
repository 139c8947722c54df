package zktest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// Op is a kind of request. The variants of one, such as create, create2,
// createContainer and createTTL, share an Op.
type Op string

// The kinds of request.
const (
	OpConnect              Op = "connect" // the handshake, for a new session or an old one
	OpPing                 Op = "ping"
	OpCloseSession         Op = "closeSession"
	OpCreate               Op = "create"
	OpDelete               Op = "delete"
	OpSetData              Op = "setData"
	OpSetACL               Op = "setACL"
	OpMulti                Op = "multi"
	OpReconfig             Op = "reconfig"
	OpSync                 Op = "sync"
	OpExists               Op = "exists"
	OpGetData              Op = "getData"
	OpGetACL               Op = "getACL"
	OpGetChildren          Op = "getChildren"
	OpMultiRead            Op = "multiRead"
	OpGetEphemerals        Op = "getEphemerals"
	OpGetAllChildrenNumber Op = "getAllChildrenNumber"
	OpAddWatch             Op = "addWatch"
	OpCheckWatches         Op = "checkWatches"
	OpRemoveWatches        Op = "removeWatches"
	OpSetWatches           Op = "setWatches"
	OpAuth                 Op = "auth"
	OpSASL                 Op = "sasl"
	OpWhoAmI               Op = "whoAmI"
)

func opOf(op wire.Op) Op {
	switch {
	case op.IsCreate():
		return OpCreate
	case op == wire.OpDeleteContainer:
		return OpDelete
	case op == wire.OpCreateSession:
		return OpConnect
	}
	return Op(strings.TrimSuffix(op.String(), "2"))
}

func (op Op) isKnown() bool {
	for code := wire.OpCloseSession; code <= wire.OpWhoAmI; code++ {
		if opOf(code) == op {
			return code != wire.OpError && !strings.Contains(string(op), "(")
		}
	}
	return false
}

// Code is an error code of the protocol. Any number will do.
type Code int32

// The codes that clients most often have to handle.
const (
	OK               Code = 0
	SystemError      Code = -1
	ConnectionLoss   Code = -4
	OperationTimeout Code = -7
	BadArguments     Code = -8
	NoNode           Code = -101
	NoAuth           Code = -102
	BadVersion       Code = -103
	NodeExists       Code = -110
	NotEmpty         Code = -111
	SessionExpired   Code = -112
	AuthFailed       Code = -115
	SessionMoved     Code = -118
	NotReadOnly      Code = -119
	QuotaExceeded    Code = -125
	Throttled        Code = -127
)

// Match selects requests. Each field that is set must fit. Without an Op it
// takes every kind but OpConnect and OpPing.
type Match struct {
	Op      Op
	Path    string // as sent, so without a sequential suffix; in a multi, that of any part
	Under   string // this path, or any below it
	Session int64
	Member  int // that received the request
}

func (m Match) fits(r *Request) bool {
	hasPath := func(test func(string) bool) bool { return slices.ContainsFunc(r.Paths, test) }
	return (m.Op == r.Op || m.Op == "" && r.Op != OpConnect && r.Op != OpPing) &&
		(m.Session == 0 || m.Session == r.Session) &&
		(m.Member == 0 || m.Member == r.Member) &&
		(m.Path == "" || hasPath(func(path string) bool { return path == m.Path })) &&
		(m.Under == "" || hasPath(func(path string) bool { return isUnder(path, m.Under) }))
}

// String describes what m selects.
func (m Match) String() string {
	text := string(cmp.Or(m.Op, "any request"))
	if m.Path != "" {
		text += fmt.Sprintf(" of %q", m.Path)
	}
	if m.Under != "" {
		text += fmt.Sprintf(" under %q", m.Under)
	}
	if m.Session != 0 {
		text += fmt.Sprintf(" from session %#x", m.Session)
	}
	if m.Member != 0 {
		text += fmt.Sprintf(" at member %d", m.Member)
	}
	return text
}

func (c *Cluster) checkMatch(m Match) (err error) {
	if m.Op != "" && !m.Op.isKnown() {
		return fmt.Errorf("%q is not a kind of request", m.Op)
	}
	if m.Member != 0 {
		_, err = c.findOne(m.Member)
	}
	return err
}

// Action is what a fault does to a request. Later requests on the connection
// wait behind a request that is held or delayed, except for pings.
type Action struct {
	kind  actionKind
	code  Code
	delay time.Duration
}

type actionKind uint8

const (
	pass actionKind = iota
	fail
	delay
	hold
	drop
	loseReply
)

// Fail answers with an error code, and does not apply the request.
func Fail(code Code) Action { return Action{kind: fail, code: code} }

// Delay lets the request wait for d before the server sees it.
func Delay(d time.Duration) Action { return Action{kind: delay, delay: d} }

// Hold lets the request wait until the fault is released. If its connection
// closes first, it is never applied.
func Hold() Action { return Action{kind: hold} }

// Drop closes the connection, and does not apply the request.
func Drop() Action { return Action{kind: drop} }

// LoseReply applies the request, and closes the connection in place of the reply.
func LoseReply() Action { return Action{kind: loseReply} }

// String describes the action.
func (a Action) String() string {
	return [...]string{"pass", fmt.Sprintf("fail with code %d", a.code), fmt.Sprintf("delay by %v", a.delay), "hold", "drop", "lose the reply to"}[a.kind]
}
