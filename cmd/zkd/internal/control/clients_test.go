package control

import (
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

func TestANamedClientKeepsItsNameAcrossSessions(t *testing.T) {
	const name = "worker/é 1"
	r, route := start(t, zktest.Members(3)), "GET /v1/clients/"+url.PathEscape(name)
	require.JSONEq(t, "[]", r.do("GET /v1/clients"))
	named := ask[namedClient](r, `POST /v1/clients {"name": %q}`, name)
	require.Equal(t, namedClient{name, strings.Join(named.Members, ","), r.Client(name).Addrs()}, named)
	require.Equal(t, named, ask[namedClient](r, "%s", route))

	c, first := r.connectAs(name)
	require.Equal(t, []namedClient{named}, ask[[]namedClient](r, "GET /v1/clients"))
	r.do("POST /v1/sessions/%d/expire", first)
	c.Close()
	_, second := r.connectAs(name)
	_, other := r.connect()
	names := map[sessionID]string{}
	for _, s := range ask[[]session](r, "GET /v1/sessions") {
		names[s.ID] = s.Client
	}
	require.Equal(t, map[sessionID]string{sessionID(second): name, sessionID(other): ""}, names)
}

func TestAClientIsCutOffBeforeItConnects(t *testing.T) {
	for _, kind := range []string{"refuse", "starve"} {
		t.Run(kind, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r rig) {
				named := ask[namedClient](r, `POST /v1/clients {"name": "a"}`)
				f := ask[fault](r, `POST /v1/faults {"kind": %q, "client": "a"}`, kind)
				connected := make(chan error)
				go func() {
					c, err := client.Connect(t.Context(), client.Config{Servers: named.Connect, Dial: r.DialContext})
					if err == nil {
						t.Cleanup(c.Close)
					}
					connected <- err
				}()
				r.do("GET /v1/faults/%d?wait=1", f.ID)
				r.connectAs("b")
				require.Len(t, r.Sessions(), 1)

				r.do("DELETE /v1/faults/%d", f.ID)
				require.NoError(t, <-connected)
				require.Len(t, r.Sessions(), 2)
			})
		})
	}
}

func TestASessionIsCutOff(t *testing.T) {
	for _, kind := range []string{"refuse", "starve"} {
		t.Run(kind, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r rig) {
				_, id := r.connect()
				_, other := r.connect()
				r.do(`POST /v1/faults {"kind": %q, "session": %d}`, kind, id)
				time.Sleep(time.Minute)
				left := convert(r.Sessions(), func(s zktest.Session) int64 { return s.ID })
				require.NotContains(t, left, id)
				require.Contains(t, left, other)
			})
		})
	}
}

func TestOneClientIsSlowed(t *testing.T) {
	inBubble(t, func(t *testing.T, r rig) {
		a, _ := r.connectAs("a")
		b, _ := r.connectAs("b")
		r.do(`POST /v1/faults {"kind": "slow", "client": "a", "delayMs": 300}`)
		for c, want := range map[*client.Client]time.Duration{a: 600 * time.Millisecond, b: 0} {
			began := time.Now()
			_, _, err := c.Exists(t.Context(), "/a")
			require.NoError(t, err)
			require.Equal(t, want, time.Since(began))
		}
	})
}

func TestAClientsEventsAreHeld(t *testing.T) {
	for _, fields := range []string{`"kind": "hold-events"`, `"kind": "hold", "op": "event", "path": "/a"`} {
		t.Run(fields, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r rig) {
				watch := func(name string) <-chan client.Node {
					c, _ := r.connectAs(name)
					nodes := make(chan client.Node, 3)
					require.NoError(t, c.Watch(t.Context(), "/a", func(n client.Node) { nodes <- n }))
					require.False(t, (<-nodes).Exists)
					return nodes
				}
				a, b := watch("a"), watch("b")
				r.do(`POST /v1/recordings {"op": "event", "client": "a"}`)
				f := ask[fault](r, `POST /v1/faults {%s, "client": "a"}`, fields)
				r.Seed(zktest.Tree{"/a": ""})
				require.True(t, (<-b).Exists)
				synctest.Wait()
				require.Empty(t, a)

				require.Equal(t, 1, ask[fault](r, "DELETE /v1/faults/%d", f.ID).Hits)
				require.True(t, (<-a).Exists)
				events := ask[recording](r, "GET /v1/recordings/1").Requests
				require.Len(t, events, 1)
				require.Equal(t, "created", events[0].Event)
			})
		})
	}
}

func TestTheTimelineIsText(t *testing.T) {
	r := start(t)
	c, _ := r.connectAs("a")
	r.do(`POST /v1/faults {"kind": "fail", "op": "create", "code": -102}`)
	_, err := c.Create(t.Context(), "/<b>", nil)
	require.ErrorIs(t, err, client.ErrNoAuth)
	response := r.send("GET /v1/timeline")
	require.Equal(t, "text/plain; charset=utf-8", response.Header().Get("Content-Type"))
	require.Regexp(t, `(?s)^client "a":\n.*create "/<b>"[^\n]*FAULT`, response.Body.String())
}

// curl sends a file as it was saved.
func TestABodyMayBeginWithAByteOrderMark(t *testing.T) {
	require.Equal(t, "a", ask[namedClient](start(t), "POST /v1/clients \ufeff{\"name\": \"a\"}\r\n").Name)
}
