package zktest

import (
	"slices"
	"time"
)

// exchange is a request with its reply, or an event, as it passes the gate.
type exchange struct {
	Request
	xid      int32
	fault    *Fault // may be nil
	taken    bool   // the member has read the request
	line     *line  // in the timeline; nil for a ping
	recorded []recorded
}

// finish says that the client has been answered, or never will be.
func (x *exchange) finish(answered bool) {
	for _, at := range x.recorded {
		at.finish(answered, x.Code)
	}
	if x.line != nil && !answered {
		x.line.lost = true
	}
}

// parcel is one frame on its way, in either direction.
type parcel struct {
	*exchange
	frame   []byte
	action  Action    // what the exchange's fault does to this frame
	slowed  *Fault    // the latency that it suffers, or nil
	arrives time.Time // when that latency is over
	calling bool      // the action's callback has begun
	called  bool      // and ended
}

func (k *parcel) isUnderWay(now time.Time) bool {
	return k.slowed != nil && now.Before(k.arrives) && !k.slowed.isReleased()
}

func (k *parcel) isHeld(now time.Time) bool {
	switch k.action.kind {
	case delay:
		return now.Before(k.arrives.Add(k.action.delay)) && !k.fault.isReleased()
	case hold:
		return !k.fault.isReleased()
	case call:
		return !k.called
	default:
		return false
	}
}

// lane is the frames that wait to go one way on one connection.
type lane struct {
	parcels []*parcel
	bytes   int
}

func (l *lane) push(k *parcel) {
	l.parcels = append(l.parcels, k)
	l.bytes += len(k.frame)
}

// next returns the parcel that may go now, if any. Only pings overtake, which keeps a client
// connected while it waits. If the lane is shut, nothing else goes.
func (l *lane) next(now time.Time, shut bool) *parcel {
	for i, k := range l.parcels {
		switch {
		case k.isUnderWay(now):
			return nil
		case k.isHeld(now) && k.Op == OpConnect:
			return nil
		case !k.isHeld(now) && (i == 0 && (!shut || k.Op == OpConnect) || k.Op == OpPing):
			return k
		}
	}
	return nil
}

func (l *lane) remove(k *parcel) {
	l.parcels = remove(l.parcels, k)
	l.bytes -= len(k.frame)
}

// remove is quick for the first item, which it nearly always is.
func remove[T any](list []*T, item *T) []*T {
	i := slices.Index(list, item)
	if i > 0 {
		return slices.Delete(list, i, i+1)
	}
	list[0] = nil
	return list[1:]
}

// nextAlarm returns when the passing of time will next free a parcel, or the zero time.
func (l *lane) nextAlarm(now time.Time) (alarm time.Time) {
	for _, k := range l.parcels {
		if k.isUnderWay(now) {
			return earlier(alarm, k.arrives)
		}
		if k.action.kind == delay && k.isHeld(now) {
			alarm = earlier(alarm, k.arrives.Add(k.action.delay))
		}
	}
	return alarm
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
