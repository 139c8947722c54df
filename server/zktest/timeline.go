package zktest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// line is one thing that happened to one client.
type line struct {
	at      time.Time
	client  string
	session int64
	text    string
	result  string // what the member answered; empty until it has
	code    Code
	lost    bool   // the client never got the answer, or the event
	fault   string // that struck it
	repeats int    // how many lines just like it follow
}

// timeline is what all clients sent and heard. gate.mu guards it.
type timeline struct {
	began   time.Time
	lines   []*line
	dropped bool
}

func (t *timeline) add(l *line) *line {
	const kept = 5000
	if len(t.lines) == 2*kept {
		t.lines, t.dropped = slices.Delete(t.lines, 0, kept), true
	}
	t.lines = append(t.lines, l)
	return l
}

func (t *timeline) clientOf(session int64) string {
	for _, l := range slices.Backward(t.lines) {
		if l.session == session {
			return l.client
		}
	}
	return ""
}

// Timeline tells, client by client, what each sent and heard: requests with their results,
// events, and changes of connection and session. Of a long story it keeps the end, and what
// surrounds each fault. A failed test shows it by itself.
func (c *Cluster) Timeline() string {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	t := &c.gate.timeline
	var owners []string
	stories := map[string][]line{}
	for _, l := range t.lines {
		owner := l.owner()
		story, known := stories[owner]
		if !known {
			owners = append(owners, owner)
		}
		if last := len(story) - 1; known && story[last].tell() == l.tell() {
			story[last].repeats++
		} else {
			stories[owner] = append(story, *l)
		}
	}
	var text strings.Builder
	if t.dropped {
		text.WriteString("(earlier lines dropped)\n")
	}
	const mostClients = 20
	if extra := len(owners) - mostClients; extra > 0 {
		owners = owners[extra:]
		fmt.Fprintf(&text, "(%d earlier clients left out)\n", extra)
	}
	for _, owner := range owners {
		fmt.Fprintf(&text, "%s:\n", owner)
		t.tell(&text, stories[owner])
	}
	return text.String()
}

// owner names whose story a line is in. Only a name links one session to the next.
func (l *line) owner() string {
	if l.client != "" {
		return Match{Client: l.client}.sender()
	}
	if l.session != 0 {
		return Match{Session: l.session}.sender()
	}
	return "clients without a session"
}

func (t *timeline) tell(out *strings.Builder, story []line) {
	const beforeFault, afterFault, atEnd, most = 10, 20, 30, 100
	told, skipped := 0, 0
	for i, l := range story {
		near := story[max(i-afterFault, 0):min(i+beforeFault+1, len(story))]
		if i < len(story)-atEnd && (told >= most || !slices.ContainsFunc(near, isStruck)) {
			skipped++
			continue
		}
		told++
		if skipped > 0 {
			fmt.Fprintf(out, "%11s (%d lines)\n", "…", skipped)
			skipped = 0
		}
		fmt.Fprintf(out, "%10.3fs %s", l.at.Sub(t.began).Seconds(), l.tell())
		if l.repeats > 0 {
			fmt.Fprintf(out, " (%d times)", l.repeats+1)
		}
		out.WriteByte('\n')
	}
}

func isStruck(l line) bool { return l.fault != "" }

func (l *line) tell() string {
	text := l.text
	switch {
	case l.result != "" && l.lost:
		text += " → " + l.result + ", but the reply never arrived"
	case l.result != "":
		text += " → " + l.result
	case l.lost:
		text += " → lost"
	}
	if l.fault != "" {
		text += "   ◀ FAULT: " + l.fault
	}
	return text
}
