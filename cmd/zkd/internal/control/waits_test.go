package control

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		r.Crash(1, 2)
		for _, request := range []string{
			"GET /v1/members/leader", "GET /v1/members/leader/disk", "GET /v1/sessions", "GET /v1/tree", "GET /v1/tree?member=leader",
			"GET /v1/faults/1?wait=1", "GET /v1/recordings/1?wait=1",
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
