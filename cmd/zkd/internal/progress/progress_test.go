package progress

import (
	"bytes"
	"testing"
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
