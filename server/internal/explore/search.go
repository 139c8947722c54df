package explore

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Config bounds a search.
type Config struct {
	Faults    []Fault
	MaxFaults int       // in one run
	MaxRuns   int       // with faults, not counting those that shrink and repeat a failure
	Budget    time.Time // after which no schedule is begun; zero for none
	Jobs      int
	Seed      uint64
	Progress  func(Result) // may be nil; it is given no groups
}

// Result is what a search has found.
type Result struct {
	Points                       int // in the runs without a fault
	Passed, Inconclusive, Failed int
	Unreached                    []Schedule // that did not fail, and did not wholly take place
	Left                         int        // schedules that are known and have not been run
	Alike                        int        // schedules that were skipped, since another does the same
	Runs                         int        // of every kind
	Remarks                      []string
	Groups                       []*Group
}

// BaselineError says that the program does not pass without a fault, or uses no ensemble.
type BaselineError struct{ Outcome }

func (e *BaselineError) Error() string { return "the run without a fault: " + e.Message }

type search struct {
	Config
	run      Runner
	baseline *baseline

	mu sync.Mutex
	Result
	err error
}

// candidate is a schedule that may be run. There can be millions, so it shares its parent's.
type candidate struct {
	parent Schedule
	target *target
	fault  Fault
}

func (c candidate) schedule() Schedule {
	return append(slices.Clip(c.parent), Strike{c.fault, c.target.Point})
}

// Search tries each fault at each step of the program. Then it adds a second fault at each step
// that only the first made the program take, and so on. After an error the result is still true,
// as far as it goes.
func Search(ctx context.Context, config Config, run Runner) (Result, error) {
	s := &search{Config: config, run: run}
	if err := s.observe(ctx); err != nil {
		return s.Result, err
	}
	level := s.extend(nil, s.baseline.targets)
	random := rand.New(rand.NewPCG(s.Seed, 0))
	for depth := 1; len(level) > 0; depth++ {
		s.Left += len(level)
		// A budget that ends within a level should have sampled all of it.
		order := random.Perm(len(level))
		order = order[:min(len(order), s.MaxRuns)]
		s.MaxRuns -= len(order)
		level = s.sweep(ctx, level, order, depth < s.MaxFaults)
	}
	s.polish(ctx)
	return s.Result, s.err
}

// Replay runs one schedule, once.
func Replay(ctx context.Context, schedule Schedule, run Runner) (Result, error) {
	s := &search{run: run}
	if o := s.try(ctx, schedule); o != nil {
		s.count(schedule, 0, o)
	}
	return s.Result, s.err
}

// observe runs the program twice without a fault, which shows what in its paths is random.
func (s *search) observe(ctx context.Context) error {
	var steps [2][]Step
	for i := range steps {
		o := s.try(ctx, nil)
		if o == nil {
			return s.err
		}
		if o.Verdict != Passed || len(o.Steps) == 0 {
			return &BaselineError{*o}
		}
		steps[i] = o.Steps
	}
	s.baseline = newBaseline(steps[0], steps[1])
	s.Points = len(s.baseline.targets)
	return nil
}

func (s *search) extend(parent Schedule, targets []target) (children []candidate) {
	for i := range targets {
		for _, f := range s.Faults {
			if f.canStrike(targets[i].nature) {
				children = append(children, candidate{parent, &targets[i], f})
			}
		}
	}
	return children
}

// sweep runs candidates in the given order, and returns the next level if one is wanted.
func (s *search) sweep(ctx context.Context, level []candidate, order []int, deeper bool) (next []candidate) {
	type sequel struct {
		schedule    Schedule
		targets     []target
		fingerprint uint64
	}
	sequels := make([]sequel, len(order))
	s.each(len(order), s.Budget, func(i int) {
		schedule := level[order[i]].schedule()
		o := s.try(ctx, schedule)
		if o == nil {
			return
		}
		// A failure with a fault added would be the same failure, told at more length.
		if deeper && !o.Verdict.IsFailure() && len(o.Hits) == len(schedule) {
			targets, fingerprint := s.baseline.recovery(o)
			sequels[i] = sequel{schedule, targets, fingerprint}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Left--
		s.count(schedule, order[i], o)
		if s.Progress != nil {
			sofar := s.Result
			sofar.Groups = nil
			s.Progress(sofar)
		}
	})
	seen := map[uint64]bool{}
	for _, q := range sequels {
		if children := s.extend(q.schedule, q.targets); seen[q.fingerprint] {
			s.Alike += len(children)
		} else {
			seen[q.fingerprint], next = true, append(next, children...)
		}
	}
	return next
}

// each does n tasks, Jobs at a time. It begins none after an error, or after a time that is not zero.
func (s *search) each(n int, until time.Time, task func(i int)) {
	var workers sync.WaitGroup
	var begun int
	take := func() (i int, ok bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		begun++
		return begun - 1, begun <= n && s.err == nil && (until.IsZero() || time.Now().Before(until))
	}
	for range min(s.Jobs, n) {
		workers.Go(func() {
			for i, ok := take(); ok; i, ok = take() {
				task(i)
			}
		})
	}
	workers.Wait()
}

// try returns nil if the run could not be made, and the search must end.
func (s *search) try(ctx context.Context, schedule Schedule) *Outcome {
	o, err := s.run(ctx, schedule)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		if s.err == nil {
			s.err = err
		}
		return nil
	}
	s.Runs++
	for _, remark := range o.Remarks {
		if !slices.Contains(s.Remarks, remark) {
			s.Remarks = append(s.Remarks, remark)
		}
	}
	return &o
}

// count takes in a run. Among schedules of one length, a lower rank makes the better example.
func (s *search) count(schedule Schedule, rank int, o *Outcome) {
	switch {
	case o.Verdict.IsFailure():
		s.Failed++
		s.file(o, rank)
	case len(o.Hits) < len(schedule):
		s.Unreached = append(s.Unreached, schedule)
	case o.Verdict == Inconclusive:
		s.Inconclusive++
	default:
		s.Passed++
	}
}
