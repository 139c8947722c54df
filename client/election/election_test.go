package election_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/election"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/internal/wire"
)

const dir = "/election"

// call is one callback: a token for OnGained, or a cause for OnLost.
type call struct {
	token int64
	cause error
}

type candidate struct {
	*election.Candidate
	calls *ct.Log[call]
}

func join(t *testing.T, e *ct.Env, c *client.Client, name string) candidate {
	t.Helper()
	calls := ct.NewLog[call](t)
	joined, err := election.Join(e.Ctx, c, dir, election.Config{
		Data:     []byte(name),
		OnGained: func(term election.Term) { calls.Add(call{token: term.Token()}) },
		OnLost:   func(cause error) { calls.Add(call{cause: cause}) },
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		for i, c := range calls.All() {
			assert.Equal(t, i%2 == 1, c.cause != nil, "callbacks alternate")
		}
	})
	return candidate{joined, calls}
}

// nth waits for a callback, counting from 1.
func (c candidate) nth(n int) call { return c.calls.AwaitLen(n)[n-1] }

func leader(t *testing.T, e *ct.Env) string {
	t.Helper()
	data, err := election.Leader(e.Ctx, e.Admin, dir)
	require.NoError(t, err)
	return string(data)
}

func TestLeadershipPassesDownTheLine(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		_, err := election.Leader(e.Ctx, e.Admin, dir)
		require.ErrorIs(t, err, election.ErrNoLeader)
		a, b := join(t, e, e.Admin, "a"), join(t, e, e.Admin, "b")
		assert.True(t, a.IsLeader())
		assert.False(t, b.IsLeader())
		assert.Equal(t, "a", leader(t, e))

		first := a.nth(1).token
		require.NoError(t, a.Close(e.Ctx))
		require.ErrorIs(t, a.nth(2).cause, election.ErrResigned)
		_, err = a.Await(e.Ctx)
		require.ErrorIs(t, err, election.ErrResigned)
		term, err := b.Await(e.Ctx)
		require.NoError(t, err)
		assert.Greater(t, term.Token(), first)
		assert.Equal(t, "b", leader(t, e))

		b.nth(1)
		e.Admin.Close()
		require.ErrorIs(t, context.Cause(term.Context()), client.ErrClosed)
		require.ErrorIs(t, b.nth(2).cause, client.ErrClosed)
	})
}

func TestLeaderStepsDownWhileDisconnectedAndKeepsItsNode(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		a, b := join(t, e, c.Client, "a"), join(t, e, e.Admin, "b")
		token, before := a.nth(1).token, e.Stat(dir)
		c.Proxy.Disconnect()
		c.AwaitEvent(client.ConnectionLost)
		assert.False(t, a.IsLeader())
		require.ErrorIs(t, a.nth(2).cause, client.ErrConnectionLost)

		c.Proxy.Heal()
		assert.Equal(t, token, a.nth(3).token)
		assert.Equal(t, before, e.Stat(dir))
		assert.Empty(t, b.calls.All())
	})
}

func TestCandidateRejoinsAtTheBack(t *testing.T) {
	for name, depose := range map[string]func(*ct.Env, *ct.Client, string){
		"in a new session": func(_ *ct.Env, c *ct.Client, _ string) { c.Proxy.Expire() },
		"after a deletion": func(e *ct.Env, _ *ct.Client, node string) { e.Remove(node) },
	} {
		t.Run(name, func(t *testing.T) {
			ct.Run(t, func(t *testing.T, e *ct.Env) {
				c := e.Connect()
				a := join(t, e, c.Client, "a")
				node := dir + "/" + e.AwaitChildren(dir, 1)[0]
				b := join(t, e, e.Admin, "b")
				a.nth(1)
				depose(e, c, node)
				second := b.nth(1).token
				a.nth(2)
				e.AwaitChildren(dir, 2)
				assert.False(t, a.IsLeader())

				require.NoError(t, b.Close(e.Ctx))
				assert.Greater(t, a.nth(3).token, second)
			})
		})
	}
}

func TestClosedCandidateCreatesNothing(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		a := join(t, e, c.Client, "a")
		c.Proxy.Disconnect()
		c.Proxy.EndSession()
		ctx, cancel := context.WithCancel(e.Ctx)
		cancel()
		require.ErrorIs(t, a.Close(ctx), context.Canceled)
		c.Proxy.Requests.Clear()
		c.Proxy.Heal()
		c.AwaitEvent(client.SessionReestablished)
		require.NoError(t, a.Close(e.Ctx))
		assert.Empty(t, c.Proxy.Matching(ct.On(wire.OpCreate, dir+"/*")))
	})
}

func TestCallbacksAlternateWhenTermsAreSkipped(t *testing.T) {
	ct.Simulate(t, func(t *testing.T, e *ct.Env) {
		c, calls := e.Connect(), ct.NewLog[string](t)
		hang, release := ct.Hang[election.Term](t)
		a, err := election.Join(e.Ctx, c.Client, dir, election.Config{
			OnGained: func(term election.Term) { calls.Add("gained"); hang(term) },
			OnLost:   func(error) { calls.Add("lost"); panic("oops") },
		})
		require.NoError(t, err)
		for range 3 {
			e.Settle()
			c.Proxy.Cut()
		}
		e.Settle()
		assert.True(t, a.IsLeader(), "a stuck callback does not hold the candidate back")
		release()
		e.Settle()
		assert.Equal(t, []string{"gained", "lost", "gained"}, calls.All())
	})
}
