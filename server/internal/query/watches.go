package query

import (
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/watch"
)

// catchUpZxid stands in the header of an event that setWatches infers: the
// tree no longer knows which txn caused it.
const catchUpZxid = -1

func (r Reader) addWatch(dst []byte, c Client, in *wire.Reader) ([]byte, wire.Code) {
	var q wire.AddWatchRequest
	q.Parse(in)
	kind := watch.Persistent
	if q.Mode == wire.WatchRecursive {
		kind = watch.Recursive
	}
	switch {
	case in.Err() != nil, q.Mode != wire.WatchPersistent && q.Mode != wire.WatchRecursive:
		return dst, wire.MarshallingError
	case !r.Watches.Add(c, kind, q.Path):
		return dst, wire.QuotaExceeded
	}
	return wire.AppendInt32(dst, 0), wire.OK
}

// findWatches answers checkWatches and removeWatches.
func (r Reader) findWatches(c Client, op wire.Op, in *wire.Reader) wire.Code {
	var q wire.WatchesRequest
	q.Parse(in)
	kinds := kindsOf(q.Type)
	if in.Err() != nil || kinds == nil {
		return wire.MarshallingError
	}
	find := r.Watches.Has
	if op == wire.OpRemoveWatches {
		find = r.Watches.Remove
	}
	code := wire.NoWatcher
	for _, kind := range kinds {
		if find(c, kind, q.Path) {
			code = wire.OK
		}
	}
	return code
}

func kindsOf(t wire.WatcherType) []watch.Kind {
	switch t {
	case wire.WatcherChildren:
		return []watch.Kind{watch.Children}
	case wire.WatcherData:
		return []watch.Kind{watch.Data}
	case wire.WatcherPersistent:
		return []watch.Kind{watch.Persistent}
	case wire.WatcherRecursive:
		return []watch.Kind{watch.Recursive}
	case wire.WatcherAny:
		return []watch.Kind{watch.Children, watch.Data, watch.Persistent, watch.Recursive}
	}
	return nil
}

// setWatches restores the watches of a client that has reconnected, and fires
// the one-shot ones whose change it missed.
func (r Reader) setWatches(c Client, op wire.Op, in *wire.Reader) wire.Code {
	var q wire.SetWatches2Request
	q.Parse(in, op)
	if in.Err() != nil || q.Data == nil || q.Exist == nil || q.Child == nil || q.Persistent == nil || q.Recursive == nil {
		return wire.MarshallingError
	}
	code := wire.OK
	add := func(kind watch.Kind, path string) {
		if !r.Watches.Add(c, kind, path) {
			code = wire.QuotaExceeded
		}
	}
	for _, path := range q.Data {
		if !r.notifyMissed(c, watch.Data, path, q.Zxid) {
			add(watch.Data, path)
		}
	}
	for _, path := range q.Exist {
		if _, exists := r.lookup(path); exists {
			c.Notify(catchUpZxid, wire.EventCreated, path)
		} else {
			add(watch.Data, path)
		}
	}
	for _, path := range q.Child {
		if !r.notifyMissed(c, watch.Children, path, q.Zxid) {
			add(watch.Children, path)
		}
	}
	for _, path := range q.Persistent {
		add(watch.Persistent, path)
	}
	for _, path := range q.Recursive {
		add(watch.Recursive, path)
	}
	return code
}

// notifyMissed fires a watch on a node that existed as of seen, if that has changed since.
func (r Reader) notifyMissed(c Client, kind watch.Kind, path string, seen int64) bool {
	switch n, exists := r.lookup(path); {
	case !exists:
		c.Notify(catchUpZxid, wire.EventDeleted, path)
	case kind == watch.Data && n.Stat().Mzxid > seen:
		c.Notify(catchUpZxid, wire.EventDataChanged, path)
	case kind == watch.Children && n.Stat().Pzxid > seen:
		c.Notify(catchUpZxid, wire.EventChildrenChanged, path)
	default:
		return false
	}
	return true
}
