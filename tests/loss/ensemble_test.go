package loss

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

// story runs one telling of a story in its own bubble.
func story(t *testing.T, name string, tell func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, tell)
	})
}

func underBothAutoCreates(t *testing.T, tell func(*testing.T, server.Config)) {
	for _, auto := range []bool{true, false} {
		story(t, fmt.Sprint("db.autocreate=", auto), func(t *testing.T) { tell(t, server.Config{DisableAutoCreate: !auto}) })
	}
}

// newEnsemble starts nothing. Each member's log has a folder of its own, and the
// observers come last.
func newEnsemble(t *testing.T, voters, observers int, base server.Config) (members []*member) {
	var lines []server.Member
	for id := 1; id <= voters+observers; id++ {
		lines = append(lines, server.Member{ID: int64(id), Host: fmt.Sprint("zk", id), PeerPort: 2888, ElectionPort: 3888, Observer: id > voters})
	}
	network := newNetwork()
	for _, line := range lines {
		c, dir := base, t.TempDir()
		c.ID, c.Members, c.DataDir, c.LogDir = line.ID, slices.Clone(lines), filepath.Join(dir, "data"), filepath.Join(dir, "log")
		members = append(members, &member{t: t, config: c, host: line.Host, network: network})
	}
	return members
}

// startThree returns a serving ensemble's members by role.
func startThree(t *testing.T, base server.Config) (leader, a, b *member) {
	t.Helper()
	leader, followers := roles(serve(newEnsemble(t, 3, 0, base)...))
	return leader, followers[0], followers[1]
}

func roles(members []*member) (leader *member, others []*member) {
	at := slices.IndexFunc(members, func(m *member) bool { return m.Status().Mode == server.ModeLeader })
	require.GreaterOrEqual(members[0].t, at, 0, "nobody leads")
	return members[at], slices.Delete(slices.Clone(members), at, at+1)
}

func start(members ...*member) {
	for _, m := range members {
		m.t.Helper()
		require.NoError(m.t, m.tryStart(), "%s starts", m.host)
	}
}

// serve starts members, and returns them once they serve.
func serve(members ...*member) []*member {
	members[0].t.Helper()
	start(members...)
	requireServing(members...)
	return members
}

func stop(members ...*member) {
	for _, m := range members {
		m.t.Helper()
		require.NoError(m.t, m.Close(), "%s stopped by itself", m.host)
	}
}

func requireServing(members ...*member) {
	synctest.Wait()
	for _, m := range members {
		m.t.Helper()
		serves := m.serves()
		require.NoError(m.t, m.Err(), "%s stopped by itself", m.host)
		require.True(m.t, serves, "%s does not serve: %s", m.host, m.Status().Waiting)
	}
	synctest.Wait()
}

// requireNotServing is for members that cannot know of the write /acked.
func requireNotServing(members ...*member) {
	for _, m := range members {
		m.t.Helper()
		if m.serves() {
			m.t.Fatalf("%s serves; it has /acked: %v", m.host, m.has("/acked"))
		}
		require.NoError(m.t, m.Err(), "%s stopped by itself", m.host)
	}
}

// requireWhole requires that each member serves the write /acked, and counts in quorums.
func requireWhole(members ...*member) {
	for _, m := range members {
		m.t.Helper()
		require.True(m.t, m.has("/acked"), "%s lacks /acked", m.host)
	}
	for _, m := range members {
		if m.Status().Quarantined {
			m.waitLog("has left quarantine")
		}
		require.False(m.t, m.Status().Quarantined, m.host)
	}
}
