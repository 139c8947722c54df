package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

func TestDevExitsWithItsParent(t *testing.T) {
	t.Parallel()
	// The outer shell reads zkd's output to its end, and so lasts as long as zkd.
	const script = `{ "$0" dev --members 1 --port 0 --json --exit-with-parent & read -r _; } | cat`
	shell := procs.Launch(t, "sh", exec.Command("sh", "-c", script, procs.Binary(t)))
	shell.WaitOutput(`{"connect":`)
	require.NoError(t, shell.Stdin.Close())
	require.NoError(t, shell.Wait())
}

func TestMetricsAndProbesFollowTheQuorum(t *testing.T) {
	t.Parallel()
	e, port := procs.New(t, procs.Options{Voters: 3}), procs.Ports(t, 3)
	for i, m := range e.Members {
		m.Configure("metricsProvider.className=org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider",
			"metricsProvider.httpHost=127.0.0.1", fmt.Sprint("metricsProvider.httpPort=", port+i))
	}
	get := func(m *procs.Member, path string) string {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port+m.ID-1, path))
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return fmt.Sprint(response.StatusCode, " ", string(body))
	}
	e.Start()
	leader, follower := e.Leader(), e.Follower()
	create(t, follower.Connect(), "/a", 0)
	require.Equal(t, "200 follower\n", get(follower, "/readyz"))
	require.Contains(t, get(leader, "/metrics"), "\nsynced_followers 2\n")
	metrics := get(follower, "/metrics")
	require.Contains(t, metrics, "\nglobal_sessions 1\n")
	require.Regexp(t, `\nzkd_sync_duration_seconds_count\{kind="diff"\} [1-9]`, metrics)
	require.Regexp(t, `\nfsynctime_count [1-9]`, metrics)

	for _, m := range e.Members {
		if m != follower {
			m.Kill()
		}
	}
	procs.Until(t, "the follower to be unready", func() bool { return get(follower, "/readyz") == "503 no quorum of intact voters is in reach\n" })
	require.Equal(t, "200 live\n", get(follower, "/livez"))
	procs.Until(t, "the grace to run out", func() bool {
		return strings.Contains(get(follower, "/metrics"), "\nzkd_election_connections_closed_total 1\n")
	})
}
