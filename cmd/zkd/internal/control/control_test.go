package control

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

func TestMembersAndNetwork(t *testing.T) {
	r := start(t, zktest.Members(3), zktest.Reconfig())
	r.do("POST /v1/members/1/elect")
	require.Equal(t, "leader follower follower", r.roles())

	r.do(`POST /v1/network/partition {"groups": [[1, 2], [3]]}`)
	require.Equal(t, "leader follower not-serving", r.roles())
	r.do("POST /v1/network/heal")
	require.Equal(t, "leader follower follower", r.roles())

	require.JSONEq(t, `{"members": [1, 2]}`, r.do("POST /v1/members/2,leader,1/power-cut"))
	require.Equal(t, "stopped stopped not-serving", r.roles())
	r.do("POST /v1/members/1,2/restart")
	require.Equal(t, r.Leader(), ask[member](r, "GET /v1/members/leader").ID)

	require.Equal(t, "observer", ask[member](r, `POST /v1/members {"observer": true}`).Role)
	r.do("POST /v1/members/4/pause")
	require.True(t, ask[member](r, "GET /v1/members/4").Paused)
	r.do("POST /v1/members/4/resume")
	r.do("POST /v1/members/4/remove")
	require.Equal(t, []int{1, 2, 3}, r.IDs())
}

func TestASyncCanBeHeldAndRead(t *testing.T) {
	r := start(t, zktest.Members(3))
	id := r.Followers()[0]
	seen := len(ask[[]event](r, "GET /v1/events"))
	r.do("POST /v1/members/%d/crash", id)
	r.do(`POST /v1/tree {"nodes": [{"path": "/missed"}]}`)
	hold := ask[fault](r, `POST /v1/faults {"kind": "hold-at", "member": %d, "step": "diff written"}`, id)
	r.do("POST /v1/members/%d/restart", id)

	require.Equal(t, 1, ask[fault](r, "GET /v1/faults/%d?wait=1", hold.ID).Hits)
	require.NotContains(t, r.do("GET /v1/members/%d/disk", id), "/missed")
	r.do("DELETE /v1/faults/%d", hold.ID)
	require.Contains(t, r.do("GET /v1/members/%d/disk", id), "/missed")
	require.JSONEq(t, "[]", r.do("GET /v1/faults"))

	var story []string
	for i, e := range ask[[]event](r, "GET /v1/events?after=%d", seen) {
		require.Equal(t, seen+i+1, e.Seq)
		if e.Control || e.Member == id && slices.Contains([]string{"log synced", "NEWLEADER acknowledged"}, e.What) {
			story = append(story, e.What)
		}
	}
	require.Equal(t, []string{"crash", "restart", "log synced", "NEWLEADER acknowledged"}, story)
}

func TestRequestFaultsAndRecordings(t *testing.T) {
	r := start(t)
	c, id := r.connect()
	r.do(`POST /v1/recordings {"op": "create"}`)
	f := ask[fault](r, `POST /v1/faults {"kind": "fail", "code": -102, "under": "/a", "session": %d, "always": true}`, id)
	for range 2 {
		_, err := c.Create(t.Context(), "/a", nil)
		require.ErrorIs(t, err, client.ErrNoAuth)
	}
	require.Equal(t, 2, ask[fault](r, "DELETE /v1/faults/%d", f.ID).Hits)

	r.do(`POST /v1/faults {"kind": "lose-reply", "op": "create"}`)
	_, err := c.Create(t.Context(), "/a", []byte("landed"))
	require.ErrorIs(t, err, client.ErrUnknownOutcome)
	require.Equal(t, zktest.Tree{"/a": "landed"}, r.Dump())

	requests := ask[recording](r, "GET /v1/recordings/1?wait=3").Requests
	require.Equal(t, zktest.NoAuth, requests[0].Code)
	require.Equal(t, sessionID(id), requests[2].Session)
	require.Zero(t, requests[2].Answered)
	require.Len(t, ask[recording](r, "DELETE /v1/recordings/1").Requests, 3)
}

func TestSessionsAndClock(t *testing.T) {
	r := start(t)
	c, id := r.connect()
	_, err := c.Create(t.Context(), "/me", nil, client.Ephemeral)
	require.NoError(t, err)
	_, err = c.Create(t.Context(), "/ttl", nil, client.WithTTL(time.Hour))
	require.NoError(t, err)
	require.Equal(t, []session{{sessionID(id), 10_000, 1, []string{"/me"}, ""}}, ask[[]session](r, "GET /v1/sessions"))

	r.do(`POST /v1/clock/advance {"ms": 7200000}`)
	require.Equal(t, zktest.Tree{"/me": ""}, r.Dump())
	r.do("POST /v1/sessions/%#x/expire", id)
	require.Empty(t, r.Dump())
}

func TestSessionIDsInEveryForm(t *testing.T) {
	for _, text := range []string{`-2`, `"-2"`, `18446744073709551614`, `"0xfffffffffffffffe"`} {
		var id sessionID
		require.NoError(t, id.UnmarshalJSON([]byte(text)))
		require.Equal(t, sessionID(-2), id)
	}
}

func TestTree(t *testing.T) {
	r := start(t)
	r.do(`POST /v1/tree {"nodes": [{"path": "/a-b", "base64": "/wA="}, {"path": "/a/b", "text": "héllo"}]}`)
	require.JSONEq(t, `{"total": 3, "nodes": [
		{"path": "/a", "size": 0, "text": ""}, {"path": "/a/b", "size": 6, "text": "héllo"}, {"path": "/a-b", "size": 2, "base64": "/wA="}
	]}`, r.do("GET /v1/tree"))
	require.JSONEq(t, `{"total": 1, "nodes": [{"path": "/a/b", "size": 6, "text": "h"}]}`, r.do("GET /v1/tree?under=/a/b&maxData=2&member=1"))
	require.JSONEq(t, `{"total": 2, "nodes": []}`, r.do("GET /v1/tree?under=/a&limit=0"))
}
