// Package explore decides which faults to try on a program, and sums up what came of them.
//
// It knows nothing of ensembles. A [Runner] runs the program once under a [Schedule], and tells
// what the program sent and how it ended. From that, [Search] works out the schedules to try next.
package explore

import "context"

// Runner runs the program once. Its error is the harness's own, and ends the search.
type Runner func(context.Context, Schedule) (Outcome, error)

// Step is a request that a client sent, or an event that it was sent.
type Step struct {
	Client string
	Op     string
	Path   string // the first, if it has any
	Nature Nature
	Text   string // in words
	Result string // the same for steps that ended alike; free of names and ids
}

// Nature is what decides which faults can make a difference to a step.
type Nature uint8

// A handshake that resumes a session is a Read, like all that changes nothing but its connection.
const (
	Read Nature = iota
	Write
	NewSession
	Event
	Taken // by a fault of the program's own test, which another must not undo
)

// Verdict is how a run ended.
type Verdict uint8

// The verdicts. All from Failed on are failures, in the order in which they are reported.
const (
	Passed       Verdict = iota
	Inconclusive         // the program gave up, as it may
	Failed
	Panicked
	Hung
	Unhandled // all that failed was a check that a call returned no error, and a fault caused that error
)

// IsFailure reports whether the run is one to show.
func (v Verdict) IsFailure() bool { return v >= Failed }

// Outcome is what one run showed.
type Outcome struct {
	Verdict  Verdict
	Site     string // the same for like failures
	Message  string
	Timeline string
	Remarks  []string // on the program as a test, whatever the verdict
	Steps    []Step
	Hits     []Hit // in order of time
}

// Hit is a strike that took place.
type Hit struct {
	Strike
	Step int // its index in Steps
}

// Struck returns the part of the run's schedule that took place.
func (o *Outcome) Struck() (struck Schedule) {
	for _, hit := range o.Hits {
		struck = append(struck, hit.Strike)
	}
	return struck
}

func (o *Outcome) isLike(other *Outcome) bool {
	return o.Verdict == other.Verdict && o.Site == other.Site
}
