package explored_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/lock"
	"github.com/zkd/zkd/server/zktest"
)

// shift is how long a holder or a leader works. It is longer than a session can go unheard, so
// that one which has lost its turn is still at work when the next begins.
const shift = sessionTimeout * 3 / 2

func TestALockHasOneHolder(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		var (
			workers sync.WaitGroup
			mu      sync.Mutex
			grants  []*lock.Lock
		)
		for _, name := range []string{"a", "b"} {
			c := connect(t, e, name, client.Config{})
			workers.Go(func() {
				var l *lock.Lock
				err := persist(func() (err error) {
					l, err = lock.Acquire(t.Context(), c, "/lock")
					return err
				})
				if !assert.NoError(t, err) {
					return
				}
				mu.Lock()
				for _, earlier := range grants {
					assert.False(t, earlier.Held(), "the lock has two holders")
					assert.Greater(t, l.Token(), earlier.Token(), "the token does not rise")
				}
				grants = append(grants, l)
				mu.Unlock()

				time.Sleep(shift)
				assert.NoError(t, l.Release(t.Context()))
			})
			time.Sleep(time.Millisecond) // they arrive in the same order in each run
		}
		workers.Wait()
		converges(t, zktest.Tree{"/lock": ""}, e.Dump, "a node is left in the queue")
	})
}

func TestAWaiterThatGivesUpLeavesTheQueue(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		ctx, holder, waiter := t.Context(), connect(t, e, "holder", client.Config{}), connect(t, e, "waiter", client.Config{})
		var held *lock.Lock
		require.NoError(t, persist(func() (err error) {
			held, err = lock.Acquire(ctx, holder, "/lock")
			return err
		}))

		briefly, cancel := context.WithTimeout(ctx, sessionTimeout/10)
		defer cancel()
		if l, err := lock.Acquire(briefly, waiter, "/lock"); err == nil {
			require.False(t, held.Held(), "the lock has two holders")
			require.NoError(t, l.Release(ctx))
		}

		require.NoError(t, held.Release(ctx))
		converges(t, zktest.Tree{"/lock": ""}, e.Dump, "a node is left in the queue")
	})
}
