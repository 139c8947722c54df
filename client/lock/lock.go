// Package lock is a fair, distributed lock with fencing tokens.
//
// No lock can stop a holder that was paused from acting after its session has expired. So send
// [Lock.Token] with each request to the guarded resource, and have the resource refuse a token
// lower than the highest that it has seen.
package lock

import (
	"context"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/internal/explain"
	"github.com/zkd/zkd/client/internal/queue"
)

// The causes with which a lock's context ends, besides those of its session's.
var (
	ErrReleased    = queue.ErrLeft
	ErrNodeDeleted = queue.ErrNodeDeleted
)

// Lock is one grant of a lock. It survives a lost connection, but is never restored in a new session.
type Lock struct {
	contender *queue.Contender
	turn      *queue.Turn
}

// Acquire waits for the lock named by path, creating that node if need be. Once it has returned,
// ctx has no effect. If it fails, as with [client.ErrSessionLost], its place in the queue is
// given up in the background. Locks are not re-entrant.
func Acquire(ctx context.Context, c *client.Client, path string) (_ *Lock, err error) {
	defer explain.Failure(&err, "lock %q", path)
	session, err := c.Session(ctx)
	if err != nil {
		return nil, err
	}
	contender, err := queue.Once(c, session, path)
	if err != nil {
		return nil, err
	}
	status, err := contender.Status.Await(ctx, func(s queue.Status) bool { return s.Turn != nil || s.Err != nil })
	if status.Turn.Valid() {
		return &Lock{contender, status.Turn}, nil
	}
	if status.Turn != nil {
		<-status.Turn.Context.Done()
		err = context.Cause(status.Turn.Context)
	} else if err == nil {
		err = status.Err
	}
	contender.Leave()
	return nil, err
}

// Token is higher than that of every earlier holder.
func (l *Lock) Token() int64 { return l.turn.Token }

// Context ends when the lock is released, its node is deleted or its session is lost.
// [context.Cause] says which.
func (l *Lock) Context() context.Context { return l.turn.Context }

// Held is like checking Context, but is right even straight after a pause of the process.
func (l *Lock) Held() bool { return l.turn.Valid() }

// Release gives the lock up at once, then waits until its node is gone or its session is over.
// If it returns an error, the deletion carries on in the background. It may be called again.
func (l *Lock) Release(ctx context.Context) error { return l.contender.LeaveAndWait(ctx) }
