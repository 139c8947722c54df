package explored_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

func TestAWriteDoesWhatItsResultSays(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		c := connect(t, e, "producer", client.Config{})
		require.NoError(t, persist(func() error { return c.CreateAll(t.Context(), "/app/jobs") }))

		results := map[string]error{}
		for _, job := range []string{"wash", "dry", "fold"} {
			_, results[job] = c.Create(t.Context(), "/app/jobs/job-", []byte(job), client.Sequential)
		}

		copies := map[string]int{}
		for _, job := range e.Dump() {
			copies[job]++
		}
		for job, err := range results {
			switch {
			case err == nil:
				assert.Equal(t, 1, copies[job], "copies of a job that was acknowledged")
			case errors.Is(err, client.ErrUnknownOutcome):
				assert.LessOrEqual(t, copies[job], 1, "copies of a job that was sent once")
			default:
				assert.ErrorIs(t, err, client.ErrNotSent)
				assert.Zero(t, copies[job], "copies of a job that was not sent")
			}
		}
	})
}

func TestEachGuestSignsTheBookOnce(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		e.Seed(zktest.Tree{"/book": ""})
		names := []string{"a", "b"}
		var guests sync.WaitGroup
		for _, name := range names {
			c := connect(t, e, name, client.Config{})
			guests.Go(func() { assert.NoError(t, persist(func() error { return sign(t, c, name) })) })
		}
		guests.Wait()
		assert.ElementsMatch(t, names, strings.Fields(e.Dump()["/book"]))
	})
}

// sign is safe to repeat: the name is the proof of an earlier write, and the version keeps one
// that is still on its way from being applied as well.
func sign(t testing.TB, c *client.Client, name string) error {
	for {
		if err := c.Sync(t.Context()); err != nil {
			return err
		}
		book, stat, err := c.Get(t.Context(), "/book")
		if err != nil || slices.Contains(strings.Fields(string(book)), name) {
			return err
		}
		if _, err := c.Set(t.Context(), "/book", append(book, " "+name...), stat.Version); !errors.Is(err, client.ErrBadVersion) {
			return err
		}
	}
}
