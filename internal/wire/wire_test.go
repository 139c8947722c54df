package wire_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

func unhex(t *testing.T, s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	require.NoError(t, err)
	return b
}

func TestFramesByteForByte(t *testing.T) {
	prefix := []byte{0xee} // a frame's length must not count what precedes it
	for want, got := range map[string][]byte{
		"00000011 00000007 0000000100000002 ffffff9b 2a":                                  wire.AppendReply(prefix, 7, 1<<32|2, wire.NoNode, []byte{42}),
		"0000001e ffffffff 0000000000000009 00000000 00000002 00000003 00000002 2f61":     wire.AppendEvent(prefix, 9, wire.EventDeleted, "/a"),
		"00000008 fffffffe 0000000b":                                                      wire.AppendRequest(prefix, wire.XidPing, wire.OpPing, nil),
		"00000024 00000000 00000000 0000000000000000 00000010" + strings.Repeat("00", 16): wire.ConnectResponse{}.AppendFrame(prefix),
	} {
		require.Equal(t, unhex(t, "ee"+want), got)
	}
}

func roundTrip[R wire.Record, P interface {
	*R
	Parse(*wire.Reader)
}](t *testing.T, want R) {
	t.Helper()
	encoded := want.Append(nil)
	for size := range len(encoded) + 1 {
		var got R
		r := wire.NewReader(encoded[:size])
		P(&got).Parse(&r)
		if size < len(encoded) {
			require.ErrorIs(t, r.Err(), wire.ErrMalformed, "%T cut to %d bytes", want, size)
		} else {
			require.NoError(t, r.Err())
			require.Equal(t, want, got)
		}
	}
}

func TestRecordsRoundTripAndNoticeEveryCut(t *testing.T) {
	roundTrip(t, wire.ReadRequest{Path: "/a", Watch: true})
	roundTrip(t, wire.AddWatchRequest{Path: "/a", Mode: wire.WatchRecursive})
	roundTrip(t, wire.WatchesRequest{Path: "/a", Type: wire.WatcherAny})
	roundTrip(t, wire.AuthRequest{Scheme: "digest", Credentials: []byte("a:b")})
	roundTrip(t, wire.ReconfigRequest{Joining: []byte{}, Leaving: []byte("3"), ConfigID: -1})
}

func TestBothSetWatchesRoundTripAndNoticeEveryCut(t *testing.T) {
	one, two, none := []string{"/a"}, []string{"/b", ""}, []string{}
	second := wire.SetWatches2Request{Zxid: 5, Data: one, Exist: two, Child: one, Persistent: two, Recursive: one}
	for _, c := range []struct {
		op   wire.Op
		sent wire.Record
		want wire.SetWatches2Request
	}{
		{
			wire.OpSetWatches, wire.SetWatchesRequest{Zxid: 5, Data: one, Exist: two, Child: none},
			wire.SetWatches2Request{Zxid: 5, Data: one, Exist: two, Child: none, Persistent: none, Recursive: none},
		},
		{wire.OpSetWatches2, second, second},
	} {
		var got wire.SetWatches2Request
		encoded := c.sent.Append(nil)
		for size := range len(encoded) + 1 {
			r := wire.NewReader(encoded[:size])
			got.Parse(&r, c.op)
			require.Equal(t, size == len(encoded), r.Err() == nil, "%v cut to %d bytes", c.op, size)
		}
		require.Equal(t, c.want, got)
	}
}

func TestWritesRoundTripAndNoticeEveryCut(t *testing.T) {
	list := []wire.ACL{{Perms: 3, Scheme: "ip", ID: "::1"}, wire.OpenACL()[0]}
	for _, c := range []struct {
		sent wire.Record
		want wire.Write
	}{
		{wire.VersionRequest{Path: "/a", Version: -1}, wire.Write{Op: wire.OpDelete, Path: "/a", Version: -1}},
		{wire.CreateRequest{Path: "/a", ACL: list, Mode: 3}, wire.Write{Op: wire.OpCreate, Path: "/a", ACL: list, Mode: 3}},
		{
			wire.CreateTTLRequest{Path: "/a", Data: []byte{}, ACL: list, Mode: 5, TTLMs: 1 << 39},
			wire.Write{Op: wire.OpCreateTTL, Path: "/a", Data: []byte{}, ACL: list, Mode: 5, TTLMs: 1 << 39},
		},
		{wire.SetDataRequest{Path: "/a", Data: []byte("x"), Version: 2}, wire.Write{Op: wire.OpSetData, Path: "/a", Data: []byte("x"), Version: 2}},
		{wire.SetACLRequest{Path: "/a", ACL: list, Version: 2}, wire.Write{Op: wire.OpSetACL, Path: "/a", ACL: list, Version: 2}},
	} {
		var got wire.Write
		encoded := c.sent.Append(nil)
		for size := range len(encoded) + 1 {
			r := wire.NewReader(encoded[:size])
			require.Equal(t, size == len(encoded), got.Parse(&r, c.want.Op), "%T cut to %d bytes", c.sent, size)
		}
		require.Equal(t, c.want, got)
	}
}

func TestPathsOfARequest(t *testing.T) {
	paths := func(q wire.Part) []string { return wire.Request{Op: q.Op, Body: q.Body.Append(nil)}.Paths() }
	a, b := wiretest.CreateTTL("/a", wire.ModeTTL, 1), wiretest.SetData("/b", "x", 1)
	require.Equal(t, []string{"/a"}, paths(a))
	require.Equal(t, []string{"/a", "/b", "/c"}, paths(wiretest.Multi(a, b, wiretest.Check("/c", 1))))
	require.Equal(t, []string{"/a", "/b"}, paths(wiretest.MultiRead(wiretest.Read(wire.OpGetData, "/a"), wiretest.Read(wire.OpGetChildren, "/b"))))
	require.Equal(t, []string{"/a"}, paths(wiretest.Multi(wiretest.As(999, a), b)), "nothing is known of what follows an unknown part")
	require.Empty(t, paths(wiretest.Auth("digest", "a:b")))
}

func TestStatIs68Bytes(t *testing.T) {
	want := wire.Stat{Czxid: 1, Mzxid: 2, Ctime: 3, Mtime: 4, Version: 5, Cversion: 6, Aversion: 7, EphemeralOwner: 8, DataLength: 9, NumChildren: 10, Pzxid: 11}
	encoded := wire.AppendStat(nil, want)
	require.Equal(t, unhex(t, "0000000000000001 0000000000000002 0000000000000003 0000000000000004"+
		"00000005 00000006 00000007 0000000000000008 00000009 0000000a 000000000000000b"), encoded)
	r := wire.NewReader(encoded)
	require.Equal(t, want, r.Stat())
}

func TestHandshakeKeepsItsOptionalByte(t *testing.T) {
	for _, has := range []bool{false, true} {
		request := wire.ConnectRequest{LastZxidSeen: 1, TimeoutMs: 2, Session: 3, Password: []byte("pw"), ReadOnly: has, HasReadOnly: has}
		parsed, err := wire.ParseConnectRequest(request.AppendFrame(nil)[4:])
		require.NoError(t, err)
		require.Equal(t, request, parsed)

		response := wire.ConnectResponse{TimeoutMs: 2, Session: 3, Password: [16]byte{4}, ReadOnly: has, HasReadOnly: has}
		answer, err := wire.ParseConnectResponse(response.AppendFrame(nil)[4:])
		require.NoError(t, err)
		require.Equal(t, response, answer)
	}
	_, err := wire.ParseConnectRequest(make([]byte, 27))
	require.ErrorIs(t, err, wire.ErrMalformed)
}

func TestLengthsAreNotTakenOnTrust(t *testing.T) {
	huge := unhex(t, "7fffffff 00000000")
	for name, read := range map[string]func(*wire.Reader){
		"buffer":  func(r *wire.Reader) { r.Buffer() },
		"strings": func(r *wire.Reader) { r.Strings() },
		"acls":    func(r *wire.Reader) { r.ACLs() },
	} {
		var r wire.Reader
		require.Zero(t, testing.AllocsPerRun(1, func() { r = wire.NewReader(huge); read(&r) }), name)
		require.Error(t, r.Err(), name)
	}
	r := wire.NewReader(unhex(t, "fffffffe 00000001"))
	r.Buffer()
	require.Zero(t, r.Int32(), "a failure sticks")
	require.Error(t, r.Err())
}
