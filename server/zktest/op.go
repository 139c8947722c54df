package zktest

import (
	"strings"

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
	OpCheck                Op = "check" // only as a part of a multi
	OpEvent                Op = "event" // no request, but a watch event on its way to a client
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
	return op == OpEvent
}

func (op Op) isWrite() bool {
	return op == OpCreate || op == OpDelete || op == OpSetData || op == OpSetACL || op == OpMulti || op == OpReconfig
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
