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

func TestAnExplorationCatchesOnlyByItsNumberOfFaults(t *testing.T) {
	check := explores{test: "TestA", saying: "two holders", faults: 2}
	judge := func(output string) (string, error) {
		return check.judge(testRun{map[string]string{"TestA": "fail"}, output})
	}
	schedule, err := judge("an orphan\nReplay: ZKTEST_REPLAY=a go test\ntwo holders\nReplay: ZKTEST_REPLAY=b,c go test")
	require.NoError(t, err)
	require.Equal(t, "b,c", schedule)

	for _, output := range []string{"the scenario fails without a fault\ntwo holders", "two holders\nReplay: ZKTEST_REPLAY=a go test"} {
		_, err := judge(output)
		require.Error(t, err, output)
	}
}
