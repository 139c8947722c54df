package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyTheNamedFailureIsACatch(t *testing.T) {
	const said = `{"Action":"output","Test":"TestA","Output":"out of order\n"}` + "\n"
	check := fails{"pkg", "TestA", "out of order"}
	require.NoError(t, check.judge(parseRun([]byte(said+`{"Action":"fail","Test":"TestA"}`))))

	for name, events := range map[string]string{
		"a pass":          said + `{"Action":"pass","Test":"TestA"}`,
		"a skip":          said + `{"Action":"skip","Test":"TestA"}`,
		"a timeout":       said + `{"Action":"fail"}`,
		"another test":    said + `{"Action":"fail","Test":"TestB"}`,
		"another reason":  `{"Action":"fail","Test":"TestA"}`,
		"a compile error": `{"Action":"build-output","Output":"out of order"}` + "\n" + `{"Action":"fail"}`,
		"no go command":   "out of order",
	} {
		require.Error(t, check.judge(parseRun([]byte(events))), name)
	}
}
