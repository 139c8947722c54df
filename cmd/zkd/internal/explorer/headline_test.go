package explorer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The outputs are cut down from those of the real programs.
const (
	kazooLog = `WARNING:kazoo.client:Connection dropped: socket connection broken
ERROR:root:will retry
Traceback (most recent call last):
  File "plain.py", line 7, in work
    zk.create("/a")
kazoo.exceptions.ConnectionLoss
`
	traceback = `Traceback (most recent call last):
  File "plain.py", line 13, in work
    raise RuntimeError("/a was made twice\nsecond line") from e
    ^^^^^
RuntimeError: /a was made twice
second line
`
	pytest = `F                                     [100%]
>           raise self._exception
E           kazoo.exceptions.ConnectionLoss

During handling of the above exception, another exception occurred:

>       assert queued == 2
E       assert 3 == 2
E        +  where 3 = len(jobs)

test_jobs.py:41: AssertionError
------------- Captured log call --------------
` + kazooLog + `FAILED test_jobs.py::test_once - asse...
1 failed in 0.22s
`
	javaInfo = "[main-EventThread] INFO org.apache.zookeeper.ClientCnxn - EventThread shut down for session: 0x301b\n"
	javaLog  = `[main-SendThread(127.0.0.1:45879)] WARN org.apache.zookeeper.ClientCnxn - Closing socket connection.
org.apache.zookeeper.KeeperException$ConnectionLossException: KeeperErrorCode = ConnectionLoss for /n
	at org.apache.zookeeper.KeeperException.create(KeeperException.java:102)
` + javaInfo
	uncaught  = `Exception in thread "main" `
	javaError = "java.lang.AssertionError: 4 are left, not 7"
	javaTrace = javaError + "\n\tat Stock.main(Stock.java:71)\n"
	goLog     = "--- FAIL: TestA (0.00s)\n    x_test.go:3: connected\n"
	goEnd     = "FAIL\nexit status 1\nFAIL\texample\t0.015s\n"
	testify   = "    x_test.go:4: \n        \tError Trace:\tx_test.go:4\n        \tError:      \tReceived unexpected error:\n" +
		"        \t            \tzk: connection closed\n        \tTest:       \tTestA\n"
)

func TestHeadline(t *testing.T) {
	const pythonError = "RuntimeError: /a was made twice"
	for name, c := range map[string]struct{ printed, want string }{
		"Python":            {kazooLog + traceback + "Connection dropped: socket connection broken\n", pythonError},
		"Python on Windows": {strings.ReplaceAll(kazooLog+traceback, "\n", "\r\n"), pythonError},
		"unittest":          {kazooLog + "E\n=====\nERROR: test_a (plain.T.test_a)\n-----\n" + traceback + "\nFAILED (errors=1)\n", pythonError},
		"pytest":            {pytest, "assert 3 == 2"},
		"pytest in colour":  {strings.ReplaceAll(pytest, "\nE ", "\n\x1b[1m\x1b[31mE "), "assert 3 == 2"},
		"Java":              {javaLog + uncaught + javaTrace + javaLog, javaError},
		"Java, cut in on":   {javaLog + uncaught + javaInfo + javaTrace, javaError},
		"Java, no message":  {uncaught + "Stock$Empty\n\tat Stock.main(Stock.java:71)\n" + javaLog, "Stock$Empty"},
		"JUnit 4":           {javaLog + "E\nTime: 0.654\nThere was 1 failure:\n1) once(J4)\n" + javaTrace + "\nFAILURES!!!\n", javaError},
		"JUnit 5":           {javaLog + "Failures (1):\n  JUnit Jupiter:J5:once()\n    => " + javaTrace + "[ 1 tests failed ]\n", javaError},
		"go test":           {goLog + "    x_test.go:4: got 3 jobs\n        more\n" + goEnd, "x_test.go:4: got 3 jobs"},
		"testify":           {goLog + testify + goEnd, "Received unexpected error: zk: connection closed"},
		"Go panic":          {goLog + "panic: boom\n\ngoroutine 21 [running]:\n" + goEnd, "panic: boom"},
		"anything else":     {javaLog + "3 jobs, not 2\n  job-1\n\n" + javaInfo, "3 jobs, not 2"},
		"only a log":        {javaInfo, "the command failed"},
		"a long line":       {strings.Repeat("é", 1000), strings.Repeat("é", longestLine) + "…"},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, headline((&output{[]byte(c.printed)}).text()))
		})
	}
}

func TestOnlyTheEndOfTheOutputIsKept(t *testing.T) {
	var out output
	for _, text := range []string{"first\n", strings.Repeat("x", keptBytes), "\na\nb\n"} {
		n, err := out.Write([]byte(text))
		require.NoError(t, err)
		require.Equal(t, len(text), n)
	}
	require.Len(t, out.kept, keptBytes)
	require.Equal(t, "| …\n| a\n| b", lastLines(out.text(), 2))
	require.Equal(t, "| "+strings.Repeat("x", longestLine)+"…\n| a\n| b", lastLines(out.text(), 3))
}
