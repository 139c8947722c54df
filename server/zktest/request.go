package zktest

import (
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// Request is a request that a member received, or with [OpEvent] an event that it sent.
type Request struct {
	Op       Op
	Paths    []string // one, or one for each part of a multi, or none
	Session  int64    // zero in a handshake for a new one
	Member   int
	Received time.Time
	Answered time.Time // zero unless a reply has left
	Code     Code      // of that reply
	// Concurrent is how many of the recording's requests were waiting for
	// their replies once this one had arrived, itself included.
	Concurrent int

	Client string // empty unless it came by way of [Ensemble.Client]
	Args
	Parts []Part // of a multi or a multiRead
	Event string // "created", "deleted", "dataChanged" or "childrenChanged"
}

// Args is what a request says besides its path. What its Op does not have is zero.
type Args struct {
	Data    []byte
	Version int32 // that the write expects, or -1 for any
	Flags   int32 // of a create: 1 ephemeral, 2 sequential, 3 both, 4 container, 5 TTL, 6 sequential TTL
	Watch   bool
}

// Part is one operation of a multi.
type Part struct {
	Op   Op
	Path string
	Args
}

// fill describes q, as far as it can be parsed. Data aliases q's body.
func (r *Request) fill(q wire.Request) {
	r.Op = opOf(q.Op)
	body := wire.NewReader(q.Body)
	if q.Op != wire.OpMulti && q.Op != wire.OpMultiRead {
		if part, _ := parsePart(&body, q.Op); part.Op != "" {
			r.Paths, r.Args = []string{part.Path}, part.Args
		}
		return
	}
	for op, more := body.NextPart(); more; op, more = body.NextPart() {
		part, wellFormed := parsePart(&body, op)
		r.Paths, r.Parts = append(r.Paths, part.Path), append(r.Parts, part)
		if !wellFormed {
			return
		}
	}
}

// parsePart returns the zero Part for an op that names no node.
func parsePart(body *wire.Reader, op wire.Op) (part Part, wellFormed bool) {
	switch opOf(op) {
	case OpCreate, OpDelete, OpSetData, OpSetACL, OpCheck:
		var q wire.Write
		wellFormed = q.Parse(body, op)
		return Part{opOf(op), q.Path, Args{Data: q.Data, Version: q.Version, Flags: int32(q.Mode)}}, wellFormed
	case OpExists, OpGetData, OpGetChildren:
		var q wire.ReadRequest
		q.Parse(body)
		return Part{opOf(op), q.Path, Args{Watch: q.Watch}}, true
	case OpSync, OpGetACL, OpGetEphemerals, OpGetAllChildrenNumber, OpAddWatch, OpCheckWatches, OpRemoveWatches:
		return Part{opOf(op), body.String(), Args{Watch: op == wire.OpAddWatch}}, false
	default:
		return Part{}, false
	}
}
