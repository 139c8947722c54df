package zktest

import "time"

// Limits that take too long to reach in a test.

func WithMostSteps(n int) Option {
	return searchOption("", func(s *searchOptions) { s.mostSteps = n })
}

func WithFrozenAfter(d time.Duration) Option {
	return searchOption("", func(s *searchOptions) { s.frozenAfter = d })
}
