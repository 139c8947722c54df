package control

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

// sendOneOfEach has clients a and b send requests that differ in all that a match can ask about.
func sendOneOfEach(t *testing.T, a, b *client.Client) {
	ctx := t.Context()
	_, err := a.Create(ctx, "/a", []byte("é"), client.Ephemeral)
	require.NoError(t, err)
	_, err = b.Create(ctx, "/b", nil)
	require.NoError(t, err)
	_, err = a.Set(ctx, "/a", []byte{0xff}, 0)
	require.NoError(t, err)
	_, _, err = b.Get(ctx, "/b")
	require.NoError(t, err)
	_, err = b.Multi(ctx, client.CheckOp("/a", 1), client.SetOp("/b", []byte("x"), client.AnyVersion))
	require.NoError(t, err)
	seen := make(chan client.Node, 2)
	require.NoError(t, a.WatchChildren(ctx, "/b", func(n client.Node) { seen <- n }))
	<-seen
}

func TestMatches(t *testing.T) {
	r := start(t)
	a, _ := r.connectAs("a")
	b, _ := r.connectAs("b")
	wants := map[string]string{
		`"client": "b", "under": "/b"`:     "create /b, getData /b, multi /a /b",
		`"op": "create", "nth": 2`:         "create /b",
		`"part": "check"`:                  "multi /a /b",
		`"part": "check", "path": "/b"`:    "",
		`"text": "é"`:                      "create /a",
		`"base64": "w6k="`:                 "create /a",
		`"base64": "/w=="`:                 "setData /a",
		`"text": ""`:                       "create /b",
		`"base64": ""`:                     "create /b",
		`"flags": 1`:                       "create /a",
		`"flags": 0`:                       "create /b",
		`"version": 0`:                     "setData /a",
		`"version": 0, "text": "x"`:        "",
		`"watch": true`:                    "getChildren /b",
		`"watch": false`:                   "getData /b",
		`"op": "multi", "text": "x"`:       "multi /a /b",
		`"version": 1, "path": "/a"`:       "multi /a /b",
		`"version": 1, "path": "/b"`:       "",
		`"version": 1, "under": "/b"`:      "",
		`"version": 1, "part": "setData"`:  "",
		`"version": -1, "part": "setData"`: "multi /a /b",
	}
	ids := map[string]int{}
	for fields := range wants {
		ids[fields] = ask[recording](r, "POST /v1/recordings {%s}", fields).ID
	}
	sendOneOfEach(t, a, b)
	for fields, want := range wants {
		got := convert(ask[recording](r, "GET /v1/recordings/%d", ids[fields]).Requests, func(q request) string {
			return string(q.Op) + " " + strings.Join(q.Paths, " ")
		})
		assert.Equal(t, want, strings.Join(got, ", "), fields)
	}
}

func TestARecordingHasWhatEachRequestSaid(t *testing.T) {
	r := start(t)
	a, _ := r.connectAs("a")
	b, _ := r.connect()
	r.do("POST /v1/recordings")
	sendOneOfEach(t, a, b)
	var said []map[string]json.RawMessage
	for _, q := range ask[struct{ Requests []map[string]json.RawMessage }](r, "GET /v1/recordings/1").Requests {
		for _, name := range []string{"paths", "session", "member", "received", "answered", "code", "concurrent"} {
			delete(q, name)
		}
		if string(q["op"]) != `"sync"` { // the client sends those by itself
			said = append(said, q)
		}
	}
	text, err := json.Marshal(said)
	require.NoError(t, err)
	require.JSONEq(t, `[
		{"op": "create", "client": "a", "text": "é", "flags": 1},
		{"op": "create", "text": "", "flags": 0},
		{"op": "setData", "client": "a", "base64": "/w==", "version": 0},
		{"op": "getData", "watch": false},
		{"op": "multi", "parts": [{"op": "check", "path": "/a", "version": 1}, {"op": "setData", "path": "/b", "text": "x", "version": -1}]},
		{"op": "getChildren", "client": "a", "watch": true}
	]`, string(text))
}

func TestAFaultStrikesTheNthRequestWithItsData(t *testing.T) {
	r := start(t)
	c, _ := r.connect()
	r.do(`POST /v1/faults {"kind": "fail", "code": -102, "text": "x", "nth": 2}`)
	for i, data := range []string{"x", "y", "x", "x"} {
		_, err := c.Create(t.Context(), "/n", []byte(data), client.Sequential)
		require.Equal(t, i == 2, errors.Is(err, client.ErrNoAuth), "request %d: %v", i, err)
	}
}

func TestARequestIsHeldBeforeOrAfterItIsApplied(t *testing.T) {
	for kind, meanwhile := range map[string]zktest.Tree{"hold": {}, "hold-reply": {"/a": "1"}} {
		t.Run(kind, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r rig) {
				c, _ := r.connect()
				r.do(`POST /v1/recordings {"op": "create"}`)
				r.do(`POST /v1/faults {"kind": %q, "op": "create"}`, kind)
				done := make(chan error, 1)
				go func() {
					_, err := c.Create(t.Context(), "/a", []byte("1"))
					done <- err
				}()
				r.do("GET /v1/faults/1?wait=1")
				synctest.Wait()
				require.Empty(t, done)
				require.Equal(t, meanwhile, r.Dump())
				held := ask[recording](r, "GET /v1/recordings/1").Requests[0]
				require.Equal(t, "1", held.bytes())
				require.Zero(t, held.Answered)

				r.do("DELETE /v1/faults/1")
				require.NoError(t, <-done)
			})
		})
	}
}

func TestStrictRefusesAnImpossibleMatch(t *testing.T) {
	start(t, zktest.Strict()).refuses(http.StatusBadRequest, map[string]string{
		`POST /v1/faults {"kind": "drop", "path": "a"}`:    "not a valid path",
		`POST /v1/recordings {"op": "ping", "path": "/a"}`: "has no path",
	})
}
