package explored_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

func TestAWatchFollowsItsNode(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		e.Seed(zktest.Tree{"/color": "red"})
		c := connect(t, e, "watcher", client.Config{})
		var color latest
		require.NoError(t, c.Watch(t.Context(), "/color", func(n client.Node) { color.set(string(n.Data)) }))
		converges(t, "red", color.get, "the watch misses the first state")

		e.Seed(zktest.Tree{"/color": "green"})
		converges(t, "green", color.get, "the watch misses a change")
	})
}

func TestAWatchOfChildrenFollowsTheirParentsLife(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		ctx, watcher, admin := t.Context(), connect(t, e, "watcher", client.Config{}), connect(t, e, "admin", client.Config{})
		var jobs latest
		require.NoError(t, watcher.WatchChildren(ctx, "/jobs", func(n client.Node) {
			if n.Exists {
				jobs.set(strings.Join(n.Children, " "))
			} else {
				jobs.set("no queue")
			}
		}))
		converges(t, "no queue", jobs.get, "the watch misses the first state")

		require.NoError(t, persist(func() error { return admin.CreateAll(ctx, "/jobs/wash") }))
		converges(t, "wash", jobs.get, "the watch misses a creation")

		require.NoError(t, persist(func() error { return admin.DeleteAll(ctx, "/jobs") }))
		converges(t, "no queue", jobs.get, "the watch misses a deletion")
	})
}

// A program that keeps an ephemeral node by hand relies on hearing of each session.
func TestEverySessionIsAnnounced(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		c := connect(t, e, "worker", client.Config{})
		appear := func() {
			err := persist(func() error {
				session, err := c.Session(t.Context())
				if err == nil {
					_, err = session.Create(t.Context(), fmt.Sprint("/worker-", session.ID()), nil, client.Ephemeral)
				}
				return err
			})
			if t.Context().Err() == nil && !errors.Is(err, client.ErrNodeExists) {
				assert.NoError(t, err)
			}
		}
		c.OnEvent(t.Context(), func(event client.Event) {
			if event.Type == client.SessionReestablished {
				appear()
			}
		})
		appear()

		e.AwaitQuiet(2 * sessionTimeout)
		session, err := c.Session(t.Context())
		require.NoError(t, err)
		assert.Equal(t, zktest.Tree{fmt.Sprint("/worker-", session.ID()): ""}, e.Dump())
	})
}

// latest is what a listener heard last.
type latest struct{ text atomic.Value }

func (l *latest) set(text string) { l.text.Store(text) }

func (l *latest) get() string {
	text, _ := l.text.Load().(string)
	return text
}
