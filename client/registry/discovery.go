package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/internal/dispatch"
	"github.com/zkd/zkd/client/internal/explain"
	"github.com/zkd/zkd/client/internal/follow"
	"github.com/zkd/zkd/client/internal/zpath"
)

// Discovery keeps a registry's members in memory. No listener can delay it.
type Discovery struct {
	log      *slog.Logger
	follower *follow.Follower
	state    dispatch.Value[knowledge]
}

type knowledge struct {
	Snapshot
	connection context.Context // on which it was last confirmed; nil before the first load
}

// Discover returns once the members under root are loaded. The root need not exist yet. After
// that ctx has no effect.
func Discover(ctx context.Context, c *client.Client, root string) (_ *Discovery, err error) {
	defer explain.Failure(&err, "discover %q", root)
	if err := zpath.Check(root); err != nil {
		return nil, err
	}
	hub := follow.HubOf(c.Context())
	d := &Discovery{log: hub.Log}
	s := &scout{Discovery: d, client: c, layout: layout(root), records: map[string]record{}}
	d.follower, err = hub.Start(follow.Task{
		Refresh:      s.refresh,
		Failed:       d.markStale,
		Disconnected: func(error) { d.markStale(client.ErrConnectionLost) },
		Stopped:      d.markStale,
	})
	if err != nil {
		return nil, err
	}
	k, err := d.state.Await(ctx, func(k knowledge) bool {
		return k.connection != nil || k.stale != nil && !errors.Is(k.stale, client.ErrConnectionLost)
	})
	if k.connection == nil {
		d.Close()
		return nil, errors.Join(err, k.stale)
	}
	return d, nil
}

// Snapshot answers from memory.
func (d *Discovery) Snapshot() Snapshot {
	k := d.state.Load()
	if k.stale == nil {
		k.stale = context.Cause(k.connection)
	}
	return k.Snapshot
}

// Watch calls listen with the current snapshot, and the newest after each change, until ctx ends.
func (d *Discovery) Watch(ctx context.Context, listen func(Snapshot)) {
	d.state.Listen(ctx, d.log, func(k knowledge) { listen(k.Snapshot) })
}

// Close stops the updates. The last snapshot stays, marked stale.
func (d *Discovery) Close() {
	d.follower.Stop(ErrClosed)
	<-d.follower.Done()
}

func (d *Discovery) markStale(cause error) {
	d.state.Update(func(k *knowledge) bool {
		changed := !sameError(k.stale, cause)
		k.stale = cause
		return changed
	})
}

// scout is the task behind a Discovery.
type scout struct {
	*Discovery
	client    *client.Client
	layout    layout
	records   map[string]record // by path; each is under a watch, unless outdated
	published map[string]record
}

type record struct {
	member   Member
	mzxid    int64
	err      error
	outdated bool
}

// refresh gives up without a word when the lists move under it: that fired a watch that it had
// just set, so the next pass is already due.
func (s *scout) refresh(ctx context.Context, p *follow.Pass) error {
	for path, r := range s.records {
		if p.Full || p.Changed[path] != 0 {
			r.outdated = true
			s.records[path] = r
		}
	}
	lists, steady, err := s.listBoth(ctx, p)
	if !steady {
		return err
	}
	next := Snapshot{unreadable: map[string]error{}}
	listed := map[string]record{}
	for mode, members := range map[State]*[]Member{Writable: &next.writable, ReadOnly: &next.readOnly} {
		for _, id := range lists[mode] {
			path := s.layout.node(mode, id)
			r, err := s.read(ctx, p, path, id)
			switch {
			case errors.Is(err, client.ErrNoNode):
				return nil // it may be in the other list by now, so it must not just be left out
			case err != nil:
				return err
			case r.err != nil:
				next.unreadable[id] = r.err
			default:
				*members = append(*members, r.member)
			}
			listed[path] = r
		}
	}
	s.publish(p, next, listed)
	return nil
}

// listBoth reports whether the lists agree. Every change of mode moves the writable parent's Pzxid.
func (s *scout) listBoth(ctx context.Context, p *follow.Pass) (lists map[State][]string, steady bool, err error) {
	lists = map[State][]string{}
	var pzxid [3]int64
	for i, mode := range []State{Writable, ReadOnly, Writable} {
		if lists[mode], pzxid[i], err = s.list(ctx, p, s.layout.dir(mode)); err != nil {
			return nil, false, err
		}
	}
	return lists, pzxid[0] == pzxid[2], nil
}

func (s *scout) list(ctx context.Context, p *follow.Pass, dir string) (ids []string, pzxid int64, err error) {
	p.Watch(dir, follow.Data|follow.Children)
	for {
		ids, stat, err := s.client.Children(ctx, dir)
		if !errors.Is(err, client.ErrNoNode) {
			return slices.DeleteFunc(ids, func(id string) bool { return id == readOnlyName }), stat.Pzxid, err
		}
		if exists, _, err := s.client.Exists(ctx, dir); !exists {
			return nil, 0, err
		}
	}
}

func (s *scout) read(ctx context.Context, p *follow.Pass, path, id string) (record, error) {
	if r, ok := s.records[path]; ok && !r.outdated {
		return r, nil
	}
	p.Watch(path, follow.Data)
	s.records[path] = record{outdated: true}
	data, stat, err := s.client.Get(ctx, path)
	r := record{member: Member{ID: id}, mzxid: stat.Mzxid}
	switch {
	case err == nil:
		if err := json.Unmarshal(data, &r.member); err != nil {
			r.err = fmt.Errorf("decode %q: %w", path, err)
		}
	case p.Permanent(err) && !errors.Is(err, client.ErrNoNode):
		r.err, r.outdated = err, true
		p.AgainIn(follow.RetryInterval)
	default:
		return r, err
	}
	s.records[path] = r
	return r, nil
}

func (s *scout) publish(p *follow.Pass, next Snapshot, listed map[string]record) {
	for path := range s.records {
		if _, ok := listed[path]; !ok {
			delete(s.records, path)
			p.Forget(path)
		}
	}
	same := maps.EqualFunc(s.published, listed, func(a, b record) bool { return a.mzxid == b.mzxid })
	s.published = listed
	s.state.Update(func(k *knowledge) bool {
		changed := !same || k.stale != nil || k.connection == nil
		*k = knowledge{next, p.Connection}
		return changed
	})
}
