package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/zkd/zkd/internal/procs"
)

var zkdOnly = flag.Bool("zkd-only", false, "leave Apache out, to see a change's effect quickly")

const (
	warmUp = time.Minute
	round  = 3 * time.Second
	// A shared machine's speed drifts from second to second, so a median needs this many.
	loadRounds = 7
)

func programs() []procs.Program {
	if *zkdOnly {
		return []procs.Program{procs.Zkd}
	}
	return []procs.Program{procs.Zkd, procs.Apache}
}

// figure collects one measure of both programs.
type figure [2][]float64

func (f *figure) add(program procs.Program, value float64) { f[program] = append(f[program], value) }

// print shows each program's samples, and then their ratios round by round: the two of a round
// lie closest in time, so their ratio suffers least from the machine's drift.
func (f *figure) print(name string) {
	zkd, apache := f[procs.Zkd], f[procs.Apache]
	if *zkdOnly {
		printRow(name, zkd)
		return
	}
	ratios := make([]float64, len(zkd))
	for i := range ratios {
		ratios[i] = zkd[i] / apache[i]
	}
	printRow(name, zkd, apache, ratios)
}

// printRow shows each column as its median, and in brackets its least and greatest.
func printRow(name string, columns ...[]float64) {
	fmt.Printf("| %-50s |", name)
	for _, samples := range columns {
		fmt.Printf(" %26s |", fmt.Sprintf("%s (%s–%s)", number(median(samples)), number(slices.Min(samples)), number(slices.Max(samples))))
	}
	fmt.Println()
}

func number(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// compare alternates between the programs, and prints the figure.
func compare(name string, rounds int, measure func(procs.Program) float64) {
	var f figure
	for range rounds {
		for _, program := range programs() {
			f.add(program, measure(program))
		}
	}
	f.print(name)
}

func warmClusters(b *testing.B, members int) map[procs.Program]*cluster {
	clusters := map[procs.Program]*cluster{}
	for _, program := range programs() {
		c := startCluster(b, program, members, smallTree)
		if clusters[program] = c; program == procs.Apache {
			c.rate(warmUp/2, 0)
			c.rate(warmUp/2, 9)
		}
	}
	return clusters
}

// BenchmarkApache prints rows of: figure, zkd, Apache, and their ratio.
func BenchmarkApache(b *testing.B) {
	b.Run("start", startUp)
	b.Run("one", oneMember)
	b.Run("three", threeMembers)
	b.Run("elections", elections)
	b.Run("million", millionNodes)
}

func startUp(b *testing.B) {
	var idle figure
	for _, members := range []int{1, 3} {
		compare(fmt.Sprintf("process start to first write, %d, ms", members), 5, func(program procs.Program) float64 {
			procs.Binary(b) // built before the clock starts
			e := newEnsemble(b, program, members)
			defer e.Kill()
			took := millis(func() {
				for _, m := range e.Members {
					m.Start()
				}
				new(session).reach(b, e.Addrs(), create("/first-", persistentSequential))
			})
			if members == 1 {
				idle.add(program, memory(b, e.Members[0], "VmRSS"))
			}
			return took
		})
	}
	idle.print("resident memory, idle, MiB")
}

func compareLoads(clusters map[procs.Program]*cluster, members int) {
	compare(fmt.Sprintf("writes/s, %d", members), loadRounds, func(p procs.Program) float64 { return clusters[p].rate(round, 0) })
	compare(fmt.Sprintf("reads/s, %d", members), loadRounds, func(p procs.Program) float64 { return clusters[p].rate(round, 10) })
	compare(fmt.Sprintf("one write at a time, median, %d, ms", members), loadRounds, func(p procs.Program) float64 {
		c := clusters[p]
		sessions := openMany(c.b, c.Addrs(), members)
		return medianOf(900, func(i int) float64 {
			return millis(func() { require.NoError(c.b, sessions[i%members].call(c.writes[0])) })
		})
	})
}

func oneMember(b *testing.B) {
	clusters := warmClusters(b, 1)
	compareLoads(clusters, 1)
	watchers := map[procs.Program][]*session{}
	for program, c := range clusters {
		watchers[program] = openMany(b, c.Addrs(), 1001)
	}
	compare("one change to 1,000 watching sessions, ms", 21, func(p procs.Program) float64 {
		writer, watchers, path := watchers[p][0], watchers[p][1:], clusters[p].path(0)
		for _, s := range watchers {
			require.NoError(b, s.call(get(path, true)))
		}
		return millis(func() {
			require.NoError(b, writer.call(set(path, valueBytes)))
			for _, s := range watchers {
				require.NoError(b, s.readReply())
			}
		})
	})
}

func threeMembers(b *testing.B) {
	clusters := warmClusters(b, 3)
	compareLoads(clusters, 3)
	compare("90% reads, 3, requests/s", loadRounds, func(p procs.Program) float64 { return clusters[p].rate(round, 9) })

	compare("a follower 10,000 txns behind rejoins, ms", 5, func(p procs.Program) float64 {
		c := clusters[p]
		follower, writer := c.Follower(), open(b, c.Leader().Addr)
		follower.Kill()
		_, err := writer.pipeline(inFlight, upTo(10_000, func(i int) []byte { return c.writes[i%smallTree] }))
		require.NoError(b, err)
		return millis(func() {
			follower.Start()
			new(session).reach(b, []string{follower.Addr}, c.reads[0])
		})
	})

	compare("kill -9 of the leader to the next write, ms", 5, func(p procs.Program) float64 {
		c := clusters[p]
		defer c.Start()
		leader := c.Leader()
		survivors := slices.DeleteFunc(c.Addrs(), func(addr string) bool { return addr == leader.Addr })
		s := open(b, survivors[0])
		return millis(func() {
			leader.Kill()
			s.reach(b, survivors, c.writes[0])
		})
	})
}

func upTo(count int, request func(int) []byte) func(int) []byte {
	return func(i int) []byte {
		if i < count {
			return request(i)
		}
		return nil
	}
}

// millionNodes freezes each program while the other has its turn, or the snapshot that one is
// still writing would slow the other.
func millionNodes(b *testing.B) {
	clusters := map[procs.Program]*cluster{}
	for _, program := range programs() {
		c := startCluster(b, program, 1, 1_000_000)
		if clusters[program] = c; program == procs.Apache {
			c.rate(warmUp/2, 0) // on top of the creates
		}
		c.Members[0].Pause()
	}
	inTurn := func(name string, rounds int, measure func(procs.Program, *cluster, *procs.Member) float64) {
		compare("a million znodes: "+name, rounds, func(p procs.Program) float64 {
			m := clusters[p].Members[0]
			// Apache leaves its snapshots unsynced. The kernel would write them in the other's turn, and stall its log.
			unix.Sync()
			m.Resume()
			defer m.Pause()
			return measure(p, clusters[p], m)
		})
	}
	var busy, rested figure
	inTurn("longest write stall, ms", 3, func(p procs.Program, c *cluster, m *procs.Member) float64 {
		_, longest := c.underWrites(func() { time.Sleep(10 * round) })
		busy.add(p, memory(b, m, "VmHWM"))
		return longest
	})
	// Each kill comes at another point between two snapshots, and so leaves another length of log.
	inTurn("restart, ms", 5, func(p procs.Program, c *cluster, m *procs.Member) float64 {
		c.rate(2*round, 0)
		m.Kill()
		took := millis(func() {
			m.Start()
			new(session).reach(b, c.Addrs(), c.writes[0])
		})
		time.Sleep(round) // for either runtime to tidy up
		rested.add(p, memory(b, m, "VmRSS"))
		return took
	})
	rested.print("a million znodes: memory after a restart, MiB")
	busy.print("a million znodes: peak memory under writes, MiB")
}
