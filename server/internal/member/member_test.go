package member_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/internal/replica"
)

func TestAPauseHoldsInputAndReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startEnsemble(t, 1)[0]
		ran := make(chan string, 8)
		note := func(name string) func(*replica.Replica) { return func(*replica.Replica) { ran <- name } }
		m.Pause()
		go m.Do(note("Do"))
		m.Read(note("Read"))
		m.DoIf((*replica.Replica).CanPropose, note("DoIf"))
		m.Inspect(note("Inspect"))
		m.Adjust(note("Adjust"))
		synctest.Wait()
		require.Len(t, ran, 2)
		require.Equal(t, []string{"Inspect", "Adjust"}, []string{<-ran, <-ran})

		m.Resume()
		require.Equal(t, "Do", <-ran)
		m.Read(note("Read"))
		require.Len(t, ran, 1)

		require.NoError(t, m.Close())
		m.Read(note("Read"))
		require.False(t, m.Do(note("Do")))
		require.Len(t, ran, 1, "a stopped member takes input")
	})
}

func TestCloseWaitsForWorkThatWasHandedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startEnsemble(t, 1)[0]
		release := make(chan struct{})
		m.Do(func(*replica.Replica) { m.GoOnLeaving(func() { <-release }) })
		beginToClose(m)
		require.True(t, m.Stopping())
		require.False(t, m.hasEnded())
		close(release)
		require.True(t, m.hasEnded())
	})
}
