package zktest

import (
	"fmt"
	"strings"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
)

// Report is what an exploration tried and found. Schedules are named as [Replay] takes them.
type Report struct {
	Points       int      `json:"points"` // requests and events that a fault could strike, in a run without one
	Passed       int      `json:"passed"`
	Inconclusive int      `json:"inconclusive"` // the program gave up, as it may
	Failed       int      `json:"failed"`
	Unreached    []string `json:"unreached"` // the run never came to one of their points, so they tested nothing
	Redundant    int      `json:"redundant"` // not run, since another schedule does the same
	Left         int      `json:"left"`      // not run for lack of budget

	Runs     int           `json:"runs"` // with those that observe, shrink and repeat
	Elapsed  time.Duration `json:"elapsedNanos"`
	Findings []Finding     `json:"findings"` // those of the kind "unhandled" come last
	Notes    []string      `json:"notes"`
}

// Finding is a group of schedules that fail alike, told by its shortest.
type Finding struct {
	// Kind is "failure", "panic", "hang", or "unhandled" if all that went wrong is that the
	// scenario did not expect the error which the fault caused.
	Kind      string   `json:"kind"`
	Message   string   `json:"message"` // what the scenario said
	Faults    []string `json:"faults"`  // a sentence for each
	Timeline  string   `json:"timeline"`
	Replay    string   `json:"replay"`
	Schedules []string `json:"schedules"`
	Reruns    int      `json:"reruns"`   // of Replay
	Repeated  int      `json:"repeated"` // how many of those failed alike
}

const unhandled = "unhandled"

func newReport(r explore.Result, began time.Time) Report {
	report := Report{
		Points: r.Points, Passed: r.Passed, Inconclusive: r.Inconclusive, Failed: r.Failed, Unreached: namesOf(r.Unreached),
		Redundant: r.Alike, Left: r.Left, Runs: r.Runs, Elapsed: time.Since(began), Findings: []Finding{}, Notes: append([]string{}, r.Remarks...),
	}
	kinds := map[explore.Verdict]string{explore.Failed: "failure", explore.Panicked: "panic", explore.Hung: "hang", explore.Unhandled: unhandled}
	for _, g := range r.Groups {
		o := g.Example
		f := Finding{
			Kind: kinds[o.Verdict], Message: o.Message, Faults: []string{}, Timeline: o.Timeline,
			Replay: o.Struck().String(), Schedules: namesOf(g.Schedules), Reruns: g.Reruns, Repeated: g.Repeated,
		}
		for _, hit := range o.Hits {
			step := o.Steps[hit.Step]
			who := "a client"
			if step.Client != "" {
				who = Match{Client: step.Client}.sender()
			}
			f.Faults = append(f.Faults, fmt.Sprintf("%s, at %s: %s", who, step.Text, hit.Fault.Sentence()))
		}
		report.Findings = append(report.Findings, f)
	}
	return report
}

// struck counts the schedules that came to a verdict.
func (r Report) struck() int { return r.Passed + r.Failed + r.Inconclusive }

func namesOf(schedules []explore.Schedule) []string {
	names := make([]string, len(schedules))
	for i, s := range schedules {
		names[i] = s.String()
	}
	return names
}

// String gives the counts and the notes, without the findings.
func (r Report) String() string {
	text := fmt.Sprintf("%d passed, %d failed, %d inconclusive", r.Passed, r.Failed, r.Inconclusive)
	if r.Points > 0 {
		text = fmt.Sprintf("%s: %s", counted(r.Points, "point"), text)
	}
	text += fmt.Sprintf(" (%s in %.1f s, %.1f a second)", counted(r.Runs, "run"), r.Elapsed.Seconds(), float64(r.Runs)/r.Elapsed.Seconds())
	if n := len(r.Unreached); n > 0 {
		text += fmt.Sprintf("\nnot tested: %s whose run never came to the point: %s", counted(n, "schedule"),
			listSome(r.Unreached, 3, func(name string) string { return name }))
	}
	if r.Left > 0 {
		text += fmt.Sprintf("\nnot tested: %s beyond the budget", counted(r.Left, "schedule"))
	}
	if r.Redundant > 0 {
		text += fmt.Sprintf("\nskipped: %s that could not differ from others", counted(r.Redundant, "schedule"))
	}
	for _, note := range r.Notes {
		text += "\nnote: " + note
	}
	return text
}

// String tells the finding, all but how to replay it.
func (f Finding) String() string {
	var text strings.Builder
	if f.Kind == unhandled {
		fmt.Fprintf(&text, "Only the injected error, in %s. The scenario should retry on it, or give up:\n", counted(len(f.Schedules), "run"))
	} else {
		fmt.Fprintf(&text, "Found a %s, in %s:\n", f.Kind, counted(len(f.Schedules), "run"))
	}
	fmt.Fprintf(&text, "%s\n", indented(f.Message))
	for _, fault := range f.Faults {
		fmt.Fprintf(&text, "Fault: %s\n", fault)
	}
	if len(f.Faults) == 0 {
		text.WriteString("No fault had struck.\n")
	}
	if f.Kind != unhandled && f.Timeline != "" {
		fmt.Fprintf(&text, "%s\n", indented(f.Timeline))
	}
	if f.Reruns > 0 {
		fmt.Fprintf(&text, "Repeats: %d of %d times\n", f.Repeated, f.Reruns)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func indented(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
