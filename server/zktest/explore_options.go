package zktest

import (
	"runtime"
	"slices"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
)

type searchOptions struct {
	firstOption string // that was given, to name it in an error

	maxFaults, maxRuns, jobs int
	maxTime, runTimeout      time.Duration
	frozenAfter              time.Duration // how long a bubble's clock may stand still
	mostSteps                int           // ends a run that retries without a pause, and so keeps a fake clock still
	seed                     uint64
	replay                   string
	only                     []string
	progress                 func(Report)
}

func searchOption(name string, set func(*searchOptions)) Option {
	return func(o *options) {
		if o.search == nil {
			o.search = &searchOptions{firstOption: name, frozenAfter: 5 * time.Second, mostSteps: 50_000}
		}
		set(o.search)
	}
}

// MaxFaults is how many faults [Explore] may put in one run. The default is one. Each further
// fault strikes a request that only the recovery from the earlier ones makes.
func MaxFaults(n int) Option {
	return searchOption("MaxFaults", func(s *searchOptions) { s.maxFaults = n })
}

// MaxRuns is how many schedules [Explore] may try. The default is 10,000.
func MaxRuns(n int) Option {
	return searchOption("MaxRuns", func(s *searchOptions) { s.maxRuns = n })
}

// MaxTime is how long [Explore] goes on beginning new schedules. By default only the test's
// own timeout bounds it.
func MaxTime(d time.Duration) Option {
	return searchOption("MaxTime", func(s *searchOptions) { s.maxTime = d })
}

// SearchSeed changes the order in which [Explore] tries schedules of one length, and so which
// of them a budget leaves out.
func SearchSeed(seed uint64) Option {
	return searchOption("SearchSeed", func(s *searchOptions) { s.seed = seed })
}

// Jobs is how many runs [Explore] makes at a time. The default keeps all cores busy. Use
// Jobs(1) if runs share anything, such as a global variable.
func Jobs(n int) Option {
	return searchOption("Jobs", func(s *searchOptions) { s.jobs = n })
}

// RunTimeout is how long a run of [Explore] may go on, after its last fault, before it is a hang.
// The default is 30 s, or five minutes of a bubble's fake clock.
func RunTimeout(d time.Duration) Option {
	return searchOption("RunTimeout", func(s *searchOptions) { s.runTimeout = d })
}

// Replay makes [Explore] run just one schedule, as a report names it.
func Replay(schedule string) Option {
	return searchOption("Replay", func(s *searchOptions) { s.replay = schedule })
}

// OnlyFaults narrows [Explore] to some of drop, lost-reply, missed-event, expiry,
// lost-reply-expiry, leader-change, short-outage and long-outage.
func OnlyFaults(names ...string) Option {
	return searchOption("OnlyFaults", func(s *searchOptions) { s.only = slices.Clone(names) })
}

// Progress has [Explore] call f after each schedule, with the counts so far.
func Progress(f func(Report)) Option {
	return searchOption("Progress", func(s *searchOptions) { s.progress = f })
}

// The longest sessions are the two ends of what Apache grants by default, so every client can work with them.
const (
	realSession     = 4 * time.Second        // on the real clock, where an outage must be sat through
	fakeSession     = 40 * time.Second       // in a bubble, where the members still tick through an outage
	shortestSession = 200 * time.Millisecond // a shorter one would make them tick faster
)

// newSearchOptions puts the defaults of an exploration under the user's options. Some defaults
// depend on other options, so each round reads what the round before has settled.
func newSearchOptions(mayBubble bool, given []Option) (o options, err error) {
	defaults := []Option{Members(3), MaxFaults(1), MaxRuns(10_000)}
	with := func(more ...Option) {
		if err == nil {
			defaults = append(defaults, more...)
			o, err = newOptions(slices.Concat(defaults, given)...)
		}
	}
	cores := runtime.GOMAXPROCS(0)
	if with(); mayBubble && o.inMemoryNetwork {
		with(Jobs(cores), RunTimeout(5*time.Minute), SessionTimeouts(shortestSession, fakeSession))
	} else { // where a run mostly waits
		with(Jobs(8*cores), RunTimeout(30*time.Second), SessionTimeouts(shortestSession, realSession))
	}
	s := o.search
	if err == nil && (s.maxFaults < 1 || s.maxRuns < 1 || s.jobs < 1 || s.runTimeout < time.Millisecond || s.maxTime < 0) {
		return o, misuse("MaxFaults, MaxRuns and Jobs must be at least 1, RunTimeout at least 1ms, and MaxTime not negative")
	}
	// A control that waits in vain says more than a hang does, so it should give up first.
	if with(Patience(s.runTimeout * 4 / 5)); len(o.addrs) > 0 {
		o.search.jobs = 1
	}
	return o, err
}

var errOneLeader = misuse("a leader can change only among two members or more")

func (o *options) faults() (faults []explore.Fault, err error) {
	for _, name := range o.search.only {
		if _, err := explore.ParseFault(name); err != nil {
			return nil, misuse("%v", err)
		}
	}
	for _, f := range explore.Faults() {
		if (len(o.search.only) == 0 || slices.Contains(o.search.only, f.String())) && (f != explore.LeaderChange || o.voters > 1) {
			faults = append(faults, f)
		}
	}
	if faults == nil {
		return nil, errOneLeader
	}
	return faults, nil
}
