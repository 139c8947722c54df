package wire

import "encoding/binary"

// The xids with a fixed meaning.
const (
	XidEvent int32 = -1
	XidPing  int32 = -2
)

// replyPrefix is the size of a reply's length, xid, zxid and code.
const replyPrefix = 4 + 4 + 8 + 4

// Request is the payload of any client frame but the first.
type Request struct {
	Xid  int32
	Op   Op
	Body []byte
}

// ParseRequest splits a payload, which Body aliases.
func ParseRequest(payload []byte) (Request, error) {
	r := NewReader(payload)
	xid, op := r.Int32(), Op(r.Int32())
	return Request{xid, op, r.Rest()}, r.Err()
}

// Paths returns the paths that q names, as far as it can be parsed: one, or one
// for each part of a multi, or none.
func (q Request) Paths() (paths []string) {
	r := NewReader(q.Body)
	switch q.Op {
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL, OpDelete, OpDeleteContainer, OpSetData, OpSetACL,
		OpSync, OpExists, OpGetData, OpGetACL, OpGetChildren, OpGetChildren2, OpGetEphemerals, OpGetAllChildrenNumber,
		OpAddWatch, OpCheckWatches, OpRemoveWatches:
		return []string{r.String()}
	case OpMulti, OpMultiRead:
		for op, more := r.NextPart(); more; op, more = r.NextPart() {
			if op.IsRead() {
				var read ReadRequest
				read.Parse(&r)
				paths = append(paths, read.Path)
				continue
			}
			var write Write
			wellFormed := write.Parse(&r, op)
			paths = append(paths, write.Path)
			if !wellFormed {
				break
			}
		}
	}
	return paths
}

// AppendRequest appends the whole frame of a request.
func AppendRequest(dst []byte, xid int32, op Op, body []byte) []byte {
	dst = AppendInt32(dst, int32(8+len(body)))
	return append(AppendInt32(AppendInt32(dst, xid), int32(op)), body...)
}

// Reply is the payload of any server frame but the first.
type Reply struct {
	Xid  int32
	Zxid int64
	Code Code
	Body []byte
}

// ParseReply splits a payload, which Body aliases.
func ParseReply(payload []byte) (Reply, error) {
	r := NewReader(payload)
	xid, zxid, code := r.Int32(), r.Int64(), Code(r.Int32())
	return Reply{xid, zxid, code, r.Rest()}, r.Err()
}

// AppendReply appends the whole frame of a reply.
func AppendReply(dst []byte, xid int32, zxid int64, code Code, body []byte) []byte {
	start := len(dst)
	dst = append(BeginReply(dst), body...)
	FinishReply(dst[start:], xid, zxid, code)
	return dst
}

// BeginReply leaves room for a reply's length and header, so that its body
// can be built in place.
func BeginReply(dst []byte) []byte { return append(dst, make([]byte, replyPrefix)...) }

// FinishReply fills in the room that [BeginReply] left at the start of frame.
func FinishReply(frame []byte, xid int32, zxid int64, code Code) {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	binary.BigEndian.PutUint32(frame[4:], uint32(xid))
	binary.BigEndian.PutUint64(frame[8:], uint64(zxid))
	binary.BigEndian.PutUint32(frame[16:], uint32(code))
}
