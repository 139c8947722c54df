package wire

import "fmt"

// Code is the outcome that a reply's header states.
type Code int32

// The codes that a server sends.
const (
	OK                       Code = 0
	SystemError              Code = -1
	RuntimeInconsistency     Code = -2
	MarshallingError         Code = -5
	Unimplemented            Code = -6
	BadArguments             Code = -8
	NewConfigNoQuorum        Code = -13
	ReconfigInProgress       Code = -14
	NoNode                   Code = -101
	NoAuth                   Code = -102
	BadVersion               Code = -103
	NoChildrenForEphemerals  Code = -108
	NodeExists               Code = -110
	NotEmpty                 Code = -111
	SessionExpired           Code = -112
	InvalidACL               Code = -114
	AuthFailed               Code = -115
	SessionMoved             Code = -118
	NotReadOnly              Code = -119
	NoWatcher                Code = -121
	ReconfigDisabled         Code = -123
	SessionClosedRequireSASL Code = -124
	QuotaExceeded            Code = -125
)

func (c Code) String() string {
	switch c {
	case OK:
		return "OK"
	case SystemError:
		return "SystemError"
	case RuntimeInconsistency:
		return "RuntimeInconsistency"
	case MarshallingError:
		return "MarshallingError"
	case Unimplemented:
		return "Unimplemented"
	case BadArguments:
		return "BadArguments"
	case NewConfigNoQuorum:
		return "NewConfigNoQuorum"
	case ReconfigInProgress:
		return "ReconfigInProgress"
	case NoNode:
		return "NoNode"
	case NoAuth:
		return "NoAuth"
	case BadVersion:
		return "BadVersion"
	case NoChildrenForEphemerals:
		return "NoChildrenForEphemerals"
	case NodeExists:
		return "NodeExists"
	case NotEmpty:
		return "NotEmpty"
	case SessionExpired:
		return "SessionExpired"
	case InvalidACL:
		return "InvalidACL"
	case AuthFailed:
		return "AuthFailed"
	case SessionMoved:
		return "SessionMoved"
	case NotReadOnly:
		return "NotReadOnly"
	case NoWatcher:
		return "NoWatcher"
	case ReconfigDisabled:
		return "ReconfigDisabled"
	case SessionClosedRequireSASL:
		return "SessionClosedRequireSASL"
	case QuotaExceeded:
		return "QuotaExceeded"
	}
	return fmt.Sprintf("code(%d)", int32(c))
}
