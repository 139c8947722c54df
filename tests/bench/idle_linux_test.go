package bench

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

// spent returns the processor time that this process takes over an idle spell, and how often its threads wake.
func spent(t testing.TB, spell time.Duration) (cpu time.Duration, wakeUps int64) {
	var before, after syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	time.Sleep(spell)
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	total := func(r *syscall.Rusage) int64 { return r.Utime.Nano() + r.Stime.Nano() }
	return time.Duration(total(&after) - total(&before)), after.Nvcsw - before.Nvcsw
}

// BenchmarkIdle measures what an ensemble without clients costs the test that embeds it.
func BenchmarkIdle(b *testing.B) {
	for _, size := range []int{1, 3} {
		b.Run(fmt.Sprint(size, " members"), func(b *testing.B) {
			const seconds, minutes = 10, 200
			var perMinute time.Duration
			zktest.Bubble(new(testing.T), func(*testing.T, *zktest.Ensemble) { // synctest takes no benchmark
				cpu, _ := spent(b, minutes*time.Minute)
				perMinute = cpu / minutes
			}, zktest.Members(size))
			require.Positive(b, perMinute)
			zktest.Start(b, zktest.Members(size))
			time.Sleep(time.Second) // for the start's own writes to end
			_, wakeUps := spent(b, seconds*time.Second)
			b.ReportMetric(float64(wakeUps)/seconds, "wake-ups/s")
			b.ReportMetric(perMinute.Seconds()*1000, "cpu-ms/simulated-minute")
		})
	}
}
