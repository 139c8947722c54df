package logqueue

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// valve is a log whose every write waits for its turn.
type valve struct {
	strings.Builder
	wait func()
}

func (v *valve) Write(b []byte) (int, error) {
	v.wait()
	return v.Builder.Write(b)
}

func queueFor(w io.Writer) *slog.Logger { return Wrap(slog.New(slog.NewTextHandler(w, nil))) }

func TestAGapIsCountedAndMarked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opened := make(chan struct{})
		out := &valve{wait: func() { <-opened }}
		log := queueFor(out)
		log.Info("first")
		synctest.Wait()
		for i := range maxLines + 7 {
			Wrap(log.With("member", 1)).Info("more", "i", i)
		}
		require.EqualValues(t, 7, Dropped(log))
		close(opened)
		Flush(log)
		log.Info("last")
		Flush(log)
		require.Regexp(t, `msg=more member=1 i=4095\n.*dropped log lines.* lines=7\n.*msg=last\n$`, out.String())
		require.Equal(t, maxLines+3, strings.Count(out.String(), "\n"))
	})
}

func TestFlushWaitsForASlowLogButNotForAStuckOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &valve{wait: func() { time.Sleep(Patience / 2) }}
		log := queueFor(out)
		for range 10 {
			log.Info("slow")
		}
		Flush(log)
		require.Equal(t, 10, strings.Count(out.String(), "\n"))

		out.wait = func() { <-t.Context().Done() }
		began := time.Now()
		for range 3 {
			log.Info("stuck")
			Flush(log)
		}
		require.Equal(t, Patience, time.Since(began))
		require.EqualValues(t, 2, Dropped(log))
	})
}

func TestLinesThatCannotBeWrittenAreCounted(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	synctest.Test(t, func(t *testing.T) {
		log := queueFor(w)
		log.Info("lost")
		Flush(log)
		require.EqualValues(t, 1, Dropped(log))
	})
}
