package zktest

import (
	"errors"
	"fmt"
	"io/fs"
)

var (
	errClosed    = errors.New("the ensemble is closed")
	errNoSession = misuse("the session id is 0: the client has not connected yet")
)

// kindError is an error of a kind that callers can test for, without that kind's words in its text.
type kindError struct {
	text string
	kind error
}

func (e kindError) Error() string { return e.text }
func (e kindError) Unwrap() error { return e.kind }

// misuse is a control's answer to arguments that make no sense.
func misuse(format string, args ...any) error {
	return kindError{fmt.Sprintf(format, args...), fs.ErrInvalid}
}

// isSessionGone reports whether a control was given a session that is over, or a client's zero in place of one.
func isSessionGone(err error) bool {
	var e kindError
	return errors.Is(err, errNoSession) || errors.As(err, &e) && errors.Is(e, fs.ErrNotExist)
}

func noSuchSession(session int64) error {
	return kindError{fmt.Sprintf("there is no session %#x", session), fs.ErrNotExist}
}
