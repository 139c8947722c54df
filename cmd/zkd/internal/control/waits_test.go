package control

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

// abandon cancels a request that waits, which must end without any time passing.
func (r rig) abandon(request string) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	answer := r.begin(ctx, request)
	cancel()
	synctest.Wait()
	assert.Len(r.t, answer, 1, "still waiting: %s", request)
}

func TestAWaitEndsWithItsRequest(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.do(`POST /v1/faults {"kind": "drop", "always": true}`)
		r.do("POST /v1/recordings")
		r.abandon(`POST /v1/wait/tree {"nodes": [{"path": "/a"}]}`)
		r.Crash(1, 2)
		for _, request := range []string{
			"GET /v1/members/leader", "GET /v1/members/leader/disk", "GET /v1/sessions", "GET /v1/tree", "GET /v1/tree?member=leader",
			"GET /v1/faults/1?wait=1", "GET /v1/recordings/1?wait=1", `POST /v1/wait/quiet {"ms": 1000}`,
		} {
			r.abandon(request)
		}
	}, zktest.Members(3))
}

func TestAnAbandonedControlDoesNotStrikeLater(t *testing.T) {
	inBubble(t, func(t *testing.T, r rig) {
		_, id := r.connect()
		refusal := r.Refuse(id)
		r.abandon(fmt.Sprintf("POST /v1/sessions/%d/disconnect", id))
		handshakes := r.Record(zktest.Match{Op: zktest.OpConnect})
		r.Release(refusal)
		time.Sleep(5 * time.Second)
		require.Len(t, handshakes.Requests(), 1)

		r.Crash(1, 2)
		r.abandon("POST /v1/members/leader/crash")
		r.Restart(1, 2)
		synctest.Wait()
		require.NotContains(t, r.roles(), "stopped")
	}, zktest.Members(3))
}

func TestAWaitEndsWithTheCluster(t *testing.T) {
	inBubble(t, func(t *testing.T, r rig) {
		answer := r.begin(t.Context(), `POST /v1/wait/tree {"nodes": [{"path": "/a"}]}`)
		require.NoError(t, r.Close())
		require.Contains(t, (<-answer).Body.String(), "the ensemble is closed")
	})
}

func TestWaitingForTheTree(t *testing.T) {
	inBubble(t, func(t *testing.T, r rig) {
		c, _ := r.connect()
		r.Seed(zktest.Tree{"/old": "", "/queue/a/deep": "", "/queue2": "", "/state": "new"})
		for _, step := range []struct {
			condition, unmet string
			change           client.Op
		}{
			{`"path": "/new"`, `"/new" is absent`, client.CreateOp("/new", nil)},
			{`"path": "/old", "absent": true`, `"/old" is present`, client.DeleteOp("/old", client.AnyVersion)},
			{`"path": "/state", "text": ""`, `"/state" has other data`, client.SetOp("/state", nil, client.AnyVersion)},
			{`"path": "/state", "base64": "/w=="`, `"/state" has other data`, client.SetOp("/state", []byte{0xff}, client.AnyVersion)},
			{`"path": "/queue", "children": 2`, `the children of "/queue" number 1, not 2`, client.CreateOp("/queue/b", nil)},
			{`"path": "/leaf", "children": 0`, `"/leaf" is absent`, client.CreateOp("/leaf", nil)},
			{`"path": "/", "children": 4`, `the children of "/" number 5, not 4`, client.DeleteOp("/leaf", client.AnyVersion)},
		} {
			request := `POST /v1/wait/tree {"nodes": [{"path": "/queue2"}, {` + step.condition + "}]}"
			r.refuses(http.StatusConflict, map[string]string{request: strings.ReplaceAll(step.unmet, `"`, `\"`) + ": waited 1m0s"})
			answer := r.begin(t.Context(), request)
			_, err := c.Multi(t.Context(), step.change)
			require.NoError(t, err)
			require.Equal(t, http.StatusOK, (<-answer).Code, request)
		}
		nodes := ask[listing](r, `POST /v1/wait/tree {"nodes": [{"path": "/queue"}]}`).Nodes
		require.Equal(t, []string{"/queue", "/queue/a", "/queue/a/deep", "/queue/b"}, convert(nodes, func(n node) string { return n.Path }))
	})
}

func TestWaitingForQuiet(t *testing.T) {
	inBubble(t, func(t *testing.T, r rig) {
		c, _ := r.connect()
		answer := r.begin(t.Context(), `POST /v1/wait/quiet {"ms": 1000}`)
		for range 3 {
			time.Sleep(900 * time.Millisecond)
			_, _, err := c.Exists(t.Context(), "/a")
			require.NoError(t, err)
		}
		last := time.Now()
		require.Equal(t, http.StatusOK, (<-answer).Code)
		require.Equal(t, time.Second, time.Since(last))
	})
}
