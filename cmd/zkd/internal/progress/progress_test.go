package progress

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestProgressLineIsErased(t *testing.T) {
	var screen bytes.Buffer
	d := Start(t.Context(), &screen)
	require.NoError(t, d.Count("/data/log.\x1b", false, 3<<20))
	d.show(2 * time.Second)
	_, err := screenWriter{d, &screen}.Write([]byte("result\n"))
	require.NoError(t, err)
	require.Equal(t, eraseLine+`reading log.\x1b (3 MiB so far, 2 s)`+eraseLine+"result\n", screen.String())
}

func TestALogGetsAStatusNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		line := Start(t.Context(), &log)
		line.Set("one")
		time.Sleep(logInterval)
		line.Set("two")
		line.Set("three")
		require.Equal(t, "two\n", log.String())
		line.show(2 * time.Second)
		require.Equal(t, "two\n"+eraseLine+"three (2 s)", log.String())
	})
}
