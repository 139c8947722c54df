package zktest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zkd/zkd/server/internal/explore"
)

// run is what one execution of a scenario has said and decided. The first verdict stands:
// whatever follows a failure, or a program's giving up, is its consequence.
type run struct {
	ctx    context.Context // ends when the scenario returns or hangs
	cancel context.CancelFunc

	mu        sync.Mutex
	verdict   explore.Verdict
	site      string
	output    []string
	sealed    bool // nothing more is noted
	cleanups  []func()
	goroutine string // that runs the scenario or its cleanups
}

// injected is how clients word the errors that faults cause. EOF is not among them: that is what
// a decoder says of a node that a fault has left empty.
var injected = regexp.MustCompile(`(?i)connection ?(was |is )?(closed|los[st]|reset|dropped)|` +
	`session ?(has |was |is |been )*(expired|lost|moved)|could not connect to a server|zookeeper is closing|` +
	`(broken|closed) pipe|closed network connection|i/o timeout|not sent|outcome unknown`)

// decide gives the run its verdict, unless it has one. The cause is the text of the error
// that the scenario met, if it met one.
func (r *run) decide(v explore.Verdict, site, cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sealed || r.verdict != explore.Passed {
		return
	}
	if r.verdict, r.site = v, site; v.IsFailure() && injected.MatchString(cause) {
		r.verdict = explore.Unhandled
	}
}

// say adds to what the report will show. Of a long output it keeps the last lines before the
// verdict, and the first after.
func (r *run) say(text string) {
	const kept = 30
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.verdict == explore.Passed && len(r.output) == kept {
		r.output = slices.Delete(r.output, 0, 1)
	}
	if !r.sealed && len(r.output) < 2*kept {
		r.output = append(r.output, strings.TrimRight(text, "\n"))
	}
}

// seal returns the run's result, which nothing changes from then on.
func (r *run) seal() explore.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sealed = true
	return explore.Outcome{Verdict: r.verdict, Site: r.site, Message: strings.Join(r.output, "\n")}
}

func (r *run) verdictSoFar() explore.Verdict {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.verdict
}

// spawn runs the user's code on a goroutine of its own, which that code may end or panic on.
func (r *run) spawn(code func()) (done chan struct{}) {
	done = make(chan struct{})
	go func() {
		defer close(done)
		returned := false
		defer func() {
			if value := recover(); value != nil {
				where := callers().String()
				r.decide(explore.Panicked, where, errorsAmong(value))
				r.say(fmt.Sprintf("panic: %v\n%s", value, where))
			} else if !returned && r.verdictSoFar() == explore.Passed {
				where := callers().String()
				r.decide(explore.Failed, where, "")
				r.say("the scenario ended, and told its own t nothing: does it use the outer test's t?\n" + where)
			}
		}()
		r.mu.Lock()
		r.goroutine = currentGoroutine()
		r.mu.Unlock()
		code()
		returned = true
	}()
	return done
}

func errorsAmong(values ...any) (texts string) {
	for _, value := range values {
		if _, isError := value.(error); isError {
			texts += fmt.Sprintln(value)
		}
	}
	return texts
}

// hang gives up on the user's code, and says where it stands.
func (r *run) hang(why string) {
	r.mu.Lock()
	goroutine, decided := r.goroutine, r.verdict != explore.Passed
	r.mu.Unlock()
	if !decided {
		where := stacksFrom(goroutine)
		r.decide(explore.Hung, where, "")
		r.say(why + "\n" + where)
	}
}

func (r *run) nextCleanup() (cleanup func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.cleanups) - 1; last >= 0 {
		cleanup, r.cleanups = r.cleanups[last], r.cleanups[:last]
	}
	return cleanup
}
