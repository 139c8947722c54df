package client_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/internal/wire"
)

// pause holds the owner goroutine the nth time that it passes a step.
type pause struct {
	passes  atomic.Int32
	nth     int32
	reached *ct.Log[struct{}]
	wait    func(struct{})
	resume  func()
}

func newPause(t *testing.T, nth int32) *pause {
	p := &pause{nth: nth, reached: ct.NewLog[struct{}](t)}
	p.wait, p.resume = ct.Hang[struct{}](t)
	return p
}

func (p *pause) hold() {
	if p.passes.Add(1) == p.nth {
		p.reached.Add(struct{}{})
		p.wait(struct{}{})
	}
}

// Pulsar stored "re-established" over the failure of the restore that it had just begun, and so
// never announced or watched the session after that (apache/pulsar#25237).
func TestFailedRestoreIsNeverAnnounced(t *testing.T) {
	for name, early := range map[string]bool{"fails inside the step that began it": true, "fails just afterwards": false} {
		t.Run(name, func(t *testing.T) {
			ct.Run(t, func(t *testing.T, e *ct.Env) {
				owner := newPause(t, 1)
				c := e.Connect(client.HoldAfterRestoreBegins(owner.hold))
				e.Put("/w", "before")
				seen := watch(t, e, c, "/w")
				awaitData(seen, "before")
				inListener := ct.NewLog[error](t)
				c.OnEvent(e.Ctx, func(ev client.Event) {
					if ev.Type == client.SessionReestablished {
						inListener.Add(second(c.Create(e.Ctx, "/proof", nil, client.Ephemeral)))
					}
				})

				lateFromS1 := c.LateSignals()
				restore := c.Proxy.HoldRequest(ct.On(wire.OpGetData, "/w"))
				c.Proxy.Expire()
				restore.Await()
				owner.reached.AwaitLen(1)
				lateFromS2 := c.LateSignals()
				if !early {
					owner.resume()
					e.Settle()
				}
				c.Proxy.Expire()
				restore.Release(ct.Cut())
				e.Settle()
				owner.resume()

				announced := c.AwaitEvent(client.SessionReestablished)
				lateFromS1()
				lateFromS2()
				require.NoError(t, inListener.AwaitLen(1)[0])
				e.Put("/w", "after")
				awaitData(seen, "after")

				e.Linger()
				sessions := c.Proxy.Sessions.All()
				require.Len(t, sessions, 3)
				assert.Equal(t, sessions[2].Session, announced.SessionID)
				assert.Equal(t, sessions[2].Session, e.Stat("/proof").EphemeralOwner)
				assert.Equal(t, oneExpiry(), c.EventTypes())
			})
		})
	}
}

// Pulsar told listeners of a session that its calls could not yet reach (apache/pulsar#25910).
func TestNothingUsesASessionBeforeItIsPublished(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		owner := newPause(t, 2)
		c := e.Connect(client.HoldBeforePublish(owner.hold))
		c.Proxy.Expire()
		owner.reached.AwaitLen(1)
		create := ct.Go(t, func() (string, error) { return c.Create(e.Ctx, "/a", nil, client.Ephemeral) })
		c.AwaitEvent(client.SessionLost)
		e.Settle()
		assert.Equal(t, oneExpiry()[:3], c.EventTypes())
		assert.Empty(t, c.Proxy.Requests.All())

		owner.resume()
		require.NoError(t, second(create()))
		assert.Equal(t, c.AwaitEvent(client.SessionReestablished).SessionID, e.Stat("/a").EphemeralOwner)
	})
}

func TestRestoreOutlastsPassingErrorsButNotRefusals(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		const operationTimeout = -7
		c := e.Connect()
		e.Put("/flaky", "x")
		e.Put("/secret", "x")
		awaitData(watch(t, e, c, "/flaky"), "x")
		secret := watch(t, e, c, "/secret")
		awaitData(secret, "x")
		setPerms(t, e, "/secret", client.PermAdmin)

		c.Proxy.Requests.Clear()
		flaky := ct.On(wire.OpGetData, "/flaky")
		c.Proxy.After(flaky, 3, ct.Fail(operationTimeout))
		c.Proxy.Expire()
		c.AwaitEvent(client.SessionReestablished)
		reads := c.Proxy.Matching(flaky)
		require.Len(t, reads, 4, "the announcement waits for the watch")
		if e.Simulated {
			assert.Equal(t, 600*time.Millisecond, reads[3].At.Sub(reads[0].At))
		}

		require.ErrorIs(t, secret.AwaitLen(2)[1].Err, client.ErrNoAuth)
		setPerms(t, e, "/secret", client.PermAll)
		awaitData(secret, "x")
		assert.Len(t, secret.All(), 3, "the refusal is reported once")
	})
}

func setPerms(t *testing.T, e *ct.Env, path string, perms client.Perm) {
	t.Helper()
	require.NoError(t, second(e.Admin.SetACL(e.Ctx, path, []client.ACL{client.WorldACL(perms)}, client.AnyVersion)))
}
