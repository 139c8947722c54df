package terminal

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEscapeControls(t *testing.T) {
	require.Equal(t, `é "☃" \x1b[2J\n\u009b\xff`+"\ufffd", Escape("é \"☃\" \x1b[2J\n\u009b\xff\ufffd"))
}
