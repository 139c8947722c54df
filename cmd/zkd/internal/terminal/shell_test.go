package terminal

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCommandLine(t *testing.T) {
	require.Equal(t, `drop::create:/a-+:1 -Dx=y '' '=ls' '~' 'a b' 'test[é]' 'it'\''s $HOME' $'a\012\0331\047\134\377'`,
		CommandLine("drop::create:/a-+:1", "-Dx=y", "", "=ls", "~", "a b", "test[é]", "it's $HOME", "a\n\x1b1'\\\xff"))
}
