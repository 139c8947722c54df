package loss

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

// A member that serves alone opens an epoch above its ensemble's, which would win the next vote.
func TestStrayStartAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ownLine, disableStandalone, writes, reconfig bool }{
		"without server lines":     {},
		"and takes writes":         {writes: true},
		"under reconfigEnabled":    {reconfig: true},
		"with only its own line":   {ownLine: true},
		"as an ensemble of itself": {ownLine: true, disableStandalone: true},
	} {
		story(t, name, func(t *testing.T) {
			leader, other, stray := startThree(t, server.Config{DisableAutoCreate: true, Reconfig: c.reconfig})
			leader.write("/before", 0)
			stop(stray)
			leader.write("/acked", 0)
			elections := leader.Status().Elections

			proper := stray.config
			stray.config.Members, stray.config.DisableStandalone = nil, c.disableStandalone
			if c.ownLine {
				stray.config.Members = proper.Members[proper.ID-1:][:1]
			}
			serve(stray)
			require.True(t, stray.has("/before"))
			if c.writes {
				stray.writeSnapshotsWorth()
			}
			stop(stray)
			logAlone := stray.log.String()

			stray.config = proper
			start(stray)
			rejoined := stray.serves()
			requireWhole(leader, other)
			require.False(t, rejoined)
			require.Equal(t, elections, leader.Status().Elections)
			require.Regexp(t, "level=WARN.*another ensemble", logAlone)
			stray.waitLog("empty")
			require.Contains(t, stray.Status().Waiting, "empty")

			stray.wipe()
			start(stray)
			requireWhole(stray)
			require.False(t, stray.has("/bulk-a"))
		})
	}
}

// Its own membership would outrank the corrected lines, and it would go on serving alone.
func TestStrayStartThatLogsItsOwnMembership(t *testing.T) {
	t.Parallel()
	story(t, "refuses the corrected lines", func(t *testing.T) {
		_, _, stray := startThree(t, server.Config{})
		stop(stray)
		proper := stray.config
		stray.config.Members, stray.config.DisableStandalone, stray.config.Reconfig = proper.Members[proper.ID-1:][:1], true, true
		serve(stray)
		stray.write("/alone", 0)
		stop(stray)

		_, err := server.Start(proper)
		require.ErrorContains(t, err, "to rejoin the first")
	})
}

// lines returns server lines with the given roles: v a voter, o an observer, - left out.
func lines(all []server.Member, roles string) (kept []server.Member) {
	for i, role := range roles {
		if line := all[i]; role != '-' {
			line.Observer = role == 'o'
			kept = append(kept, line)
		}
	}
	return kept
}

// The last voter has the wrong lines, by which it and those cut off with it are a quorum.
func TestWrongServerLinesFormNoQuorumApart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		voters, observers int
		roles             string
		minority          int // the number of members, from the last, that are cut off
	}{
		"fewer voters":            {voters: 5, roles: "--vvv", minority: 2},
		"the others as observers": {voters: 3, roles: "oov", minority: 1},
		"an observer as a voter":  {voters: 3, observers: 1, roles: "-vvv", minority: 2},
	} {
		story(t, name, func(t *testing.T) {
			all := serve(newEnsemble(t, c.voters, c.observers, server.Config{})...)
			majority, minority, wrong := all[:len(all)-c.minority], all[len(all)-c.minority:], all[c.voters-1]
			wrong.write("/before", 0)
			stop(all...)
			for _, m := range minority {
				m.network.cut(m, majority...)
			}
			serve(majority...)[0].write("/acked", 0)

			proper := wrong.config
			wrong.config.Members = lines(proper.Members, c.roles)
			start(minority...)
			requireNotServing(minority...)
			require.Contains(t, wrong.Status().Waiting, "server lines")

			stop(wrong)
			wrong.config = proper
			for _, m := range minority {
				m.network.mend(m, majority...)
			}
			start(wrong)
			requireWhole(all...)
		})
	}
}

func TestServerLinesAreLoggedOnlyOnceAQuorumSharesThem(t *testing.T) {
	t.Parallel()
	story(t, "a voter left out", func(t *testing.T) {
		all := serve(newEnsemble(t, 3, 0, server.Config{})...)
		leftOut, follower, leader := all[0], all[1], all[2]
		listed := func() bool {
			config, _, err := follower.connect().Get("/zookeeper/config")
			require.NoError(t, err)
			return strings.Contains(string(config), leftOut.host)
		}
		leader.write("/acked", 0)
		stop(all...)

		leader.config.Members = lines(leader.config.Members, "-vv")
		serve(follower, leader)
		require.Equal(t, server.ModeLeader, leader.Status().Mode, "of equal histories, the highest id wins")
		require.True(t, listed(), "one member's lines have removed a voter")

		stop(follower)
		follower.config.Members = leader.config.Members
		serve(follower)
		require.False(t, listed())
		requireWhole(follower, leader)
	})
}
