package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/zkd/zkd/client/internal/guard"
	"github.com/zkd/zkd/client/internal/zpath"
)

// A write that the server neither applied nor rejected, as far as the client knows, reports one
// of these. Both wrap their cause.
var (
	// ErrNotSent means that the write never left the client. It is safe to repeat.
	ErrNotSent = errors.New("not sent")
	// ErrUnknownOutcome means that the write may have been applied, or may yet be. To find out,
	// call Sync, read, and look for proof that the change is yours.
	ErrUnknownOutcome = errors.New("outcome unknown")
)

// Causes that lie with the client or its connection.
var (
	// ErrConnectionLost ends a read whose retries ran out. The session may well be alive.
	ErrConnectionLost = guard.ErrConnectionLost
	// ErrSessionLost ends work that was bound to a session, and all work under Shutdown.
	ErrSessionLost = guard.ErrSessionLost
	// ErrAuthFailed closes the client: the server refused one of its credentials.
	ErrAuthFailed = guard.ErrAuthFailed
	// ErrClosed follows Close.
	ErrClosed = errors.New("closed")
	// ErrInvalidPath means that no server would accept the path.
	ErrInvalidPath = zpath.ErrInvalid
	// ErrTooLarge means that a request or reply exceeds its limit in Config.
	ErrTooLarge = errors.New("too large")
)

// Rejections by the server. A rejected write changed nothing.
var (
	ErrNoNode          = errors.New("no such node")
	ErrNodeExists      = errors.New("node exists")
	ErrBadVersion      = errors.New("version does not match")
	ErrNotEmpty        = errors.New("node has children")
	ErrEphemeralParent = errors.New("an ephemeral node cannot have children")
	ErrNoAuth          = errors.New("permission denied")
	ErrInvalidACL      = errors.New("invalid ACL")
	ErrBadArguments    = errors.New("bad arguments")
	ErrUnimplemented   = errors.New("not supported or not enabled by the server")
	ErrReadOnly        = errors.New("the server is read-only")
	ErrQuotaExceeded   = errors.New("quota exceeded")
)

// errServer stands for the codes with which a server reports trouble of its own.
var errServer = errors.New("server failure")

// OpError is the error of a call on a node.
type OpError struct {
	Op   string
	Path string
	// Index is the position of the operation that failed a Multi, and otherwise -1.
	Index int
	Err   error
}

func (e *OpError) Error() string {
	switch {
	case e.Index >= 0:
		return fmt.Sprintf("multi operation %d: %s %q: %v", e.Index, e.Op, e.Path, e.Err)
	case e.Op == opMulti:
		return fmt.Sprintf("multi: %v", e.Err)
	}
	return fmt.Sprintf("%s %q: %v", e.Op, e.Path, e.Err)
}

func (e *OpError) Unwrap() error { return e.Err }

func opError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &OpError{Op: op, Path: path, Index: -1, Err: err}
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", ErrNotSent, cause) }

func unknown(cause error) error { return fmt.Errorf("%w: %w", ErrUnknownOutcome, cause) }

// rejection translates a definite refusal by the server, and returns nil for anything else.
func rejection(err error) error {
	for _, known := range [...]struct{ theirs, ours error }{
		{zk.ErrNoNode, ErrNoNode},
		{zk.ErrNodeExists, ErrNodeExists},
		{zk.ErrBadVersion, ErrBadVersion},
		{zk.ErrNotEmpty, ErrNotEmpty},
		{zk.ErrNoChildrenForEphemerals, ErrEphemeralParent},
		{zk.ErrNoAuth, ErrNoAuth},
		{zk.ErrInvalidACL, ErrInvalidACL},
		{zk.ErrBadArguments, ErrBadArguments},
	} {
		if errors.Is(err, known.theirs) {
			return known.ours
		}
	}
	switch codeOf(err) {
	case -6:
		return ErrUnimplemented
	case -119:
		return ErrReadOnly
	case -125:
		return ErrQuotaExceeded
	}
	return nil
}

// failure translates the library's other errors.
func failure(err error) error {
	const codeConnectionLoss = -4
	code := codeOf(err)
	switch {
	case code == guard.CodeReplyTooLarge:
		return fmt.Errorf("%w: the reply exceeds MaxReplySize", ErrTooLarge)
	case code == guard.CodeNotSent, code == codeConnectionLoss,
		errors.Is(err, zk.ErrConnectionClosed), errors.Is(err, zk.ErrClosing):
		return ErrConnectionLost
	case code != 0:
		return fmt.Errorf("%w: code %d", errServer, code)
	}
	return fmt.Errorf("%w: %s", errServer, err.Error())
}

// codeOf recovers a code that the library has no name for, and reports only as text.
func codeOf(err error) (code int) {
	_, _ = fmt.Sscanf(err.Error(), "unknown error: %d", &code) // any other text leaves it zero
	return code
}

// permanent reports whether err says something about a node, and so will last until someone
// changes the tree or an ACL.
func permanent(err error) bool {
	others := []error{ErrConnectionLost, ErrSessionLost, ErrClosed, ErrAuthFailed, ErrUnknownOutcome, errServer, context.Canceled}
	return !slices.ContainsFunc(others, func(other error) bool { return errors.Is(err, other) })
}
