package remote

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSplitAddrs(t *testing.T) {
	addrs, err := SplitAddrs([]string{"a, b:1/app", "::1", "[::1]", "[::1]:2"})
	require.NoError(t, err)
	require.Equal(t, []string{"a:2181", "b:1", "[::1]:2181", "[::1]:2181", "[::1]:2"}, addrs)
	for _, bad := range []string{"", "a,,b", "a:port", "a:65536", "http://a"} {
		_, err := SplitAddrs([]string{bad})
		require.ErrorContains(t, err, "not an address", bad)
	}
}
