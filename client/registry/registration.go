package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/internal/dispatch"
	"github.com/zkd/zkd/client/internal/explain"
	"github.com/zkd/zkd/client/internal/follow"
	"github.com/zkd/zkd/client/internal/zpath"
)

// Status compares what a registration should be with what it is.
type Status struct {
	Desired, Actual State
	// Err says what keeps the two apart, if it is more than a lost connection.
	Err error
}

// progress is a registration's shared state.
type progress struct {
	Status
	data    []byte
	forced  bool
	session *client.Session // the one that Actual speaks of

	// Each new wish gets a number, so that its caller can wait for an answer to that one.
	wish, answered int
}

// Registration keeps one member's node as desired, through lost sessions and deletions by others.
//
// Its methods record a wish and then wait for it to come true. If they fail, other than by
// refusing the wish, the registration keeps trying.
type Registration struct {
	client   *client.Client
	layout   layout
	id       string
	follower *follow.Follower
	state    dispatch.Value[progress]
}

// Register announces a member as Writable or ReadOnly. If its id is taken, as it is for a while
// after a crash, Register waits for up to twice the session timeout. If it fails, nothing stays
// registered. Once it has returned, ctx has no effect.
func Register(ctx context.Context, c *client.Client, root string, member Member, mode State) (_ *Registration, err error) {
	defer explain.Failure(&err, "register %q under %q", member.ID, root)
	data, err := json.Marshal(member)
	if err := errors.Join(err, zpath.Check(root), checkID(member.ID), checkMode(mode), ctx.Err()); err != nil {
		return nil, err
	}
	r := &Registration{client: c, layout: layout(root), id: member.ID}
	r.state.Update(func(s *progress) bool {
		*s = progress{Status: Status{Desired: mode, Actual: Unregistered}, data: data, wish: 1}
		return true
	})
	registrar := &registrar{Registration: r}
	if registrar.releaseClaim, err = r.claim(ctx); err != nil {
		return nil, err
	}
	r.follower, err = follow.HubOf(c.Context()).Start(follow.Task{Refresh: registrar.refresh, Stopped: registrar.stopped})
	if err != nil {
		registrar.releaseClaim()
		return nil, err
	}
	if err := r.await(ctx, 1); err != nil {
		r.withdraw()
		return nil, err
	}
	return r, nil
}

// claim keeps two registrations of one client from fighting over a node that both would own.
func (r *Registration) claim(ctx context.Context) (release func(), err error) {
	session, err := r.client.Session(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*session.Timeout(), fmt.Errorf("%w by this client", ErrIDInUse))
	defer cancel()
	return follow.HubOf(r.client.Context()).Claim(ctx, r.layout.node(Writable, r.id))
}

// Status returns the desired and the actual state.
func (r *Registration) Status() Status {
	s := r.state.Load()
	if s.Actual != Closed && s.session != nil && !s.session.Alive() {
		s.Actual = Unregistered
	}
	return s.Status
}

// Watch calls listen with the current status, and the newest after each change, until ctx ends.
func (r *Registration) Watch(ctx context.Context, listen func(Status)) {
	var told Status
	r.state.Listen(ctx, follow.HubOf(r.client.Context()).Log, func(s progress) {
		if s.Desired != told.Desired || s.Actual != told.Actual || !sameError(s.Err, told.Err) {
			told = s.Status
			listen(told)
		}
	})
}

// SetMode moves the member to the other list in one step, so that it is never in both or neither.
func (r *Registration) SetMode(ctx context.Context, mode State) error {
	if err := checkMode(mode); err != nil {
		return err
	}
	return r.want(ctx, func(s *progress) error {
		if s.forced && mode == Writable {
			return ErrForcedReadOnly
		}
		s.Desired = mode
		return nil
	})
}

// ForceReadOnly makes the member read-only for the rest of the registration.
func (r *Registration) ForceReadOnly(ctx context.Context) error {
	return r.want(ctx, func(s *progress) error {
		s.Desired, s.forced = ReadOnly, true
		return nil
	})
}

// Update replaces the member's endpoints and properties. Its ID cannot change.
func (r *Registration) Update(ctx context.Context, member Member) error {
	if member.ID != r.id {
		return fmt.Errorf("cannot change the id from %q to %q", r.id, member.ID)
	}
	data, err := json.Marshal(member)
	if err != nil {
		return err
	}
	return r.want(ctx, func(s *progress) error {
		s.data = data
		return nil
	})
}

// Close withdraws the member, and waits until its node is gone or its session is over.
func (r *Registration) Close(ctx context.Context) error {
	err := r.await(ctx, r.withdraw())
	if r.state.Load().Actual == Closed {
		return nil
	}
	return err
}

func (r *Registration) withdraw() (wish int) {
	var session *client.Session
	r.state.Update(func(s *progress) bool {
		s.Desired = Closed
		s.wish++
		wish, session = s.wish, s.session
		return true
	})
	if session == nil {
		r.follower.Stop(ErrClosed)
		return wish
	}
	r.follower.StopWith(session.Context())
	r.follower.Kick()
	return wish
}

func (r *Registration) want(ctx context.Context, edit func(*progress) error) (err error) {
	wish := 0
	r.state.Update(func(s *progress) bool {
		before := *s
		switch {
		case s.Actual == Closed:
			err = s.Err
		case s.Desired == Closed:
			err = ErrClosed
		default:
			err = edit(s)
		}
		fulfilled := s.answered == s.wish && s.Err == nil && s.Actual == s.Desired && s.session.Context().Err() == nil
		if err != nil || fulfilled && bytes.Equal(before.data, s.data) {
			return false
		}
		s.wish++
		wish = s.wish
		return true
	})
	if wish == 0 {
		return err
	}
	r.follower.Kick()
	return r.await(ctx, wish)
}

func (r *Registration) await(ctx context.Context, wish int) error {
	s, err := r.state.Await(ctx, func(s progress) bool { return s.answered >= wish || s.Actual == Closed })
	return cmp.Or(err, s.Err)
}

func sameError(a, b error) bool {
	return (a == nil) == (b == nil) && (a == nil || a.Error() == b.Error())
}
