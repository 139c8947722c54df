package wire

// Record is the body of a request. Those that concern a change to one node are
// parsed as a [Write], and the others by a Parse method of their own. Parsed
// buffers alias the input, and errors stay in the [Reader].
type Record interface {
	Append(dst []byte) []byte
}

// PathRequest is the body of getACL, sync, getEphemerals and getAllChildrenNumber.
// [Reader.String] parses it.
type PathRequest struct {
	Path string
}

// Append appends q to dst.
func (q PathRequest) Append(dst []byte) []byte {
	return AppendString(dst, q.Path)
}

// ReadRequest is the body of exists, getData, getChildren and getChildren2.
type ReadRequest struct {
	Path  string
	Watch bool
}

// Parse reads q from r.
func (q *ReadRequest) Parse(r *Reader) {
	q.Path, q.Watch = r.String(), r.Bool()
}

// Append appends q to dst.
func (q ReadRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	return AppendBool(dst, q.Watch)
}

// VersionRequest is the body of delete and check.
type VersionRequest struct {
	Path    string
	Version int32
}

// Append appends q to dst.
func (q VersionRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	return AppendInt32(dst, q.Version)
}

// CreateRequest is the body of create, create2 and createContainer.
type CreateRequest struct {
	Path string
	Data []byte
	ACL  []ACL
	Mode CreateMode
}

// Append appends q to dst.
func (q CreateRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	dst = AppendBuffer(dst, q.Data)
	dst = AppendACLs(dst, q.ACL)
	return AppendInt32(dst, int32(q.Mode))
}

// CreateTTLRequest is the body of createTTL.
type CreateTTLRequest struct {
	Path  string
	Data  []byte
	ACL   []ACL
	Mode  CreateMode
	TTLMs int64
}

// Append appends q to dst.
func (q CreateTTLRequest) Append(dst []byte) []byte {
	dst = CreateRequest{q.Path, q.Data, q.ACL, q.Mode}.Append(dst)
	return AppendInt64(dst, q.TTLMs)
}

// SetDataRequest is the body of setData.
type SetDataRequest struct {
	Path    string
	Data    []byte
	Version int32
}

// Append appends q to dst.
func (q SetDataRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	dst = AppendBuffer(dst, q.Data)
	return AppendInt32(dst, q.Version)
}

// SetACLRequest is the body of setACL.
type SetACLRequest struct {
	Path    string
	ACL     []ACL
	Version int32
}

// Append appends q to dst.
func (q SetACLRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	dst = AppendACLs(dst, q.ACL)
	return AppendInt32(dst, q.Version)
}

// AddWatchRequest is the body of addWatch.
type AddWatchRequest struct {
	Path string
	Mode WatchMode
}

// Parse reads q from r.
func (q *AddWatchRequest) Parse(r *Reader) {
	q.Path, q.Mode = r.String(), WatchMode(r.Int32())
}

// Append appends q to dst.
func (q AddWatchRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	return AppendInt32(dst, int32(q.Mode))
}

// WatchesRequest is the body of checkWatches and removeWatches.
type WatchesRequest struct {
	Path string
	Type WatcherType
}

// Parse reads q from r.
func (q *WatchesRequest) Parse(r *Reader) {
	q.Path, q.Type = r.String(), WatcherType(r.Int32())
}

// Append appends q to dst.
func (q WatchesRequest) Append(dst []byte) []byte {
	dst = AppendString(dst, q.Path)
	return AppendInt32(dst, int32(q.Type))
}

// SetWatchesRequest is the body of setWatches. It is parsed as a [SetWatches2Request].
type SetWatchesRequest struct {
	Zxid  int64
	Data  []string
	Exist []string
	Child []string
}

// Append appends q to dst.
func (q SetWatchesRequest) Append(dst []byte) []byte {
	dst = AppendInt64(dst, q.Zxid)
	dst = AppendStrings(dst, q.Data)
	dst = AppendStrings(dst, q.Exist)
	return AppendStrings(dst, q.Child)
}

// SetWatches2Request is the body of setWatches2.
type SetWatches2Request struct {
	Zxid       int64
	Data       []string
	Exist      []string
	Child      []string
	Persistent []string
	Recursive  []string
}

// Parse reads the body of op from r. That of setWatches lacks the last two lists, which are then empty.
func (q *SetWatches2Request) Parse(r *Reader, op Op) {
	*q = SetWatches2Request{r.Int64(), r.Strings(), r.Strings(), r.Strings(), []string{}, []string{}}
	if op == OpSetWatches2 {
		q.Persistent, q.Recursive = r.Strings(), r.Strings()
	}
}

// Append appends q to dst.
func (q SetWatches2Request) Append(dst []byte) []byte {
	dst = SetWatchesRequest{q.Zxid, q.Data, q.Exist, q.Child}.Append(dst)
	dst = AppendStrings(dst, q.Persistent)
	return AppendStrings(dst, q.Recursive)
}

// AuthRequest is the body of auth.
type AuthRequest struct {
	Type        int32
	Scheme      string
	Credentials []byte
}

// Parse reads q from r.
func (q *AuthRequest) Parse(r *Reader) {
	q.Type, q.Scheme, q.Credentials = r.Int32(), r.String(), r.Buffer()
}

// Append appends q to dst.
func (q AuthRequest) Append(dst []byte) []byte {
	dst = AppendInt32(dst, q.Type)
	dst = AppendString(dst, q.Scheme)
	return AppendBuffer(dst, q.Credentials)
}

// ReconfigRequest is the body of reconfig. Its lists are bytes because null differs from empty.
type ReconfigRequest struct {
	Joining    []byte
	Leaving    []byte
	NewMembers []byte
	ConfigID   int64
}

// Parse reads q from r.
func (q *ReconfigRequest) Parse(r *Reader) {
	q.Joining, q.Leaving, q.NewMembers, q.ConfigID = r.Buffer(), r.Buffer(), r.Buffer(), r.Int64()
}

// Append appends q to dst.
func (q ReconfigRequest) Append(dst []byte) []byte {
	dst = AppendBuffer(dst, q.Joining)
	dst = AppendBuffer(dst, q.Leaving)
	dst = AppendBuffer(dst, q.NewMembers)
	return AppendInt64(dst, q.ConfigID)
}
