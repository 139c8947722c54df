package zktest

import (
	"fmt"
	"time"
)

// Action is what a fault does to a request. Later requests on the connection
// wait behind one that is held, delayed or in a callback, except for pings.
//
// Delay, Hold, Drop and Before also work on an [OpEvent]. Replies then wait
// behind the event, since ZooKeeper never shows a change ahead of its event.
type Action struct {
	kind     actionKind
	onReply  bool
	code     Code
	delay    time.Duration
	callback *func(Request) // a pointer, so that an Action can be compared
}

type actionKind uint8

const (
	pass actionKind = iota
	fail
	delay
	hold
	cut
	call
)

// Fail answers with an error code, and does not apply the request.
func Fail(code Code) Action { return Action{kind: fail, code: code} }

// Delay lets the request wait for d before the server sees it.
func Delay(d time.Duration) Action { return Action{kind: delay, delay: d} }

// Hold lets the request wait until the fault is released. If its connection
// closes first, it is never applied.
func Hold() Action { return Action{kind: hold} }

// HoldReply applies the request, and lets its reply wait until the fault is released.
func HoldReply() Action { return Action{kind: hold, onReply: true} }

// Drop closes the connection, and does not apply the request.
func Drop() Action { return Action{kind: cut} }

// LoseReply applies the request, and closes the connection in place of the reply.
func LoseReply() Action { return Action{kind: cut, onReply: true} }

// Before calls f once the connection's earlier requests are applied, and lets
// the request go on when f returns. It runs on a goroutine of its own, and may
// use any control of the [Cluster].
func Before(f func(Request)) Action { return Action{kind: call, callback: &f} }

// After is like [Before], but calls f between applying the request and
// replying to it. The Request has its Code.
func After(f func(Request)) Action { return Action{kind: call, onReply: true, callback: &f} }

// String describes the action.
func (a Action) String() string {
	if a.onReply {
		return [...]string{hold: "hold the reply to", cut: "lose the reply to", call: "call back after"}[a.kind]
	}
	return [...]string{"pass", fmt.Sprintf("fail with code %d", a.code), fmt.Sprintf("delay by %v", a.delay), "hold", "drop", "call back before"}[a.kind]
}

func (a Action) check(on Op) error {
	switch {
	case a.kind == pass, a.kind == fail && a.code == OK, a.kind == call && *a.callback == nil:
		return misuse("the action does nothing")
	case a.kind == fail && on == OpConnect:
		return misuse("the answer to a handshake has no error code: use Drop or ExpireSession")
	case on == OpEvent && (a.kind == fail || a.onReply):
		return misuse("an event has no reply: use Delay, Hold, Drop or Before")
	}
	return nil
}
