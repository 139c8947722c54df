package control

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/zkd/zkd/server/zktest"
)

const eventsKept = 10_000

// event is a line of the cluster's trace, or a control that may explain those after it.
type event struct {
	Seq     int          `json:"seq"`
	Time    time.Time    `json:"time"`
	What    string       `json:"what"`
	Control bool         `json:"control,omitempty"`
	Members []int        `json:"members,omitempty"` // of a control
	Member  int          `json:"member,omitempty"`
	Peer    int          `json:"peer,omitempty"`
	Epoch   uint32       `json:"epoch,omitempty"`
	Sync    *syncSummary `json:"sync,omitempty"`
	Reason  string       `json:"reason,omitempty"`
}

type syncSummary struct {
	Kind zktest.SyncKind `json:"kind"`
	From string          `json:"from"`
	To   string          `json:"to"`
	Txns int             `json:"txns"`
}

// journal merges the controls into the trace.
type journal struct {
	trace func() []zktest.Event

	mu     sync.Mutex
	events []event
	last   int // Seq of the newest event
	traced int // the trace's own Seq, as far as it is copied
}

// noteControl is called before a control runs, to stand ahead of all that it brings about.
func (j *journal) noteControl(what string, members []int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.catchUp()
	j.add(event{Time: time.Now(), What: what, Control: true, Members: members})
}

func (j *journal) after(seq int) []event {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.catchUp()
	i, _ := slices.BinarySearchFunc(j.events, seq, func(e event, seq int) int { return cmp.Compare(e.Seq-1, seq) })
	return append([]event{}, j.events[i:]...)
}

func (j *journal) catchUp() {
	for _, t := range j.trace() {
		if t.Seq <= j.traced {
			continue
		}
		e := event{Time: t.Time, What: t.What, Member: t.Member, Peer: t.Peer, Epoch: t.Epoch, Reason: t.Reason}
		if s := t.Sync; s.Kind != "" {
			e.Sync = &syncSummary{s.Kind, s.From.String(), s.To.String(), s.Txns}
		}
		j.add(e)
		j.traced = t.Seq
	}
}

func (j *journal) add(e event) {
	if len(j.events) == 2*eventsKept {
		j.events = slices.Delete(j.events, 0, eventsKept)
	}
	j.last++
	e.Seq, e.Time = j.last, e.Time.UTC()
	j.events = append(j.events, e)
}

func (a *api) listEvents(r *http.Request, _ nothing) ([]event, error) {
	seq, err := queryCount(r, "after", 0)
	return a.journal.after(seq), err
}
