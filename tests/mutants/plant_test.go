package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEditMatchesWholeTokensHoweverTheyAreLaidOut(t *testing.T) {
	const source = "if ab >  b && // a > b\n\ta > b {"
	changed, err := edit{old: "b && a > b", new: "b"}.apply(source)
	require.NoError(t, err)
	require.Equal(t, "if ab >  b {", changed)

	_, err = edit{old: "> b"}.apply(source)
	require.ErrorContains(t, err, "2 times")
}
