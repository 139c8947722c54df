package explore

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// class is a set of steps that are alike. Its texts are escaped.
type class struct {
	client, op string
	shape      string // a path, with * for each part that differs from run to run
}

// escape leaves only characters that mean nothing to a shell, to path.Match or in a schedule.
func escape(text string) string { return escapeRest.Replace(url.QueryEscape(text)) }

var escapeRest = strings.NewReplacer("%2F", "/", "+", "%20", "~", "%7E")

// exactly returns the class of the steps that have just this client, operation and path.
func exactly(s Step) class { return class{escape(s.Client), escape(s.Op), escape(s.Path)} }

func (c class) holds(exact class) bool {
	if c.client != exact.client || c.op != exact.op {
		return false
	}
	fits, _ := path.Match(c.shape, exact.shape)
	return fits
}

// Point names a step in a way that holds from run to run: it is the nth of its class. Other
// clients, and the client's other requests, may come in any order around it.
type Point struct {
	class
	nth int
}

// Strike is a fault at a point.
type Strike struct {
	Fault Fault
	Point
}

// Schedule is the faults of one run.
type Schedule []Strike

const noFault = "none"

// String returns a name that needs no quotes, such as lost-reply:worker:create:/jobs/job-+:1.
func (s Schedule) String() string {
	if len(s) == 0 {
		return noFault
	}
	var names []string
	for _, k := range s {
		names = append(names, fmt.Sprintf("%v:%s:%s:%s:%d", k.Fault, k.client, k.op, strings.ReplaceAll(k.shape, "*", "+"), k.nth))
	}
	return strings.Join(names, ",")
}

var strikeName = regexp.MustCompile(`^([a-z-]+):([\w./%-]*):(\w+):([\w./%+-]*):([1-9]\d{0,8})$`)

// ParseSchedule is the inverse of String.
func ParseSchedule(name string) (s Schedule, err error) {
	if name == noFault {
		return nil, nil
	}
	for part := range strings.SplitSeq(name, ",") {
		fields := strikeName.FindStringSubmatch(part)
		if fields == nil {
			return nil, fmt.Errorf("%q is not of the form fault:client:operation:path:number", part)
		}
		k := Strike{Point: Point{class: class{fields[2], fields[3], strings.ReplaceAll(fields[4], "+", "*")}}}
		k.nth, _ = strconv.Atoi(fields[5])
		if k.Fault, err = ParseFault(fields[1]); err != nil {
			return nil, err
		}
		s = append(s, k)
	}
	return s, nil
}

// Cursor follows a run, and says where its schedule strikes.
type Cursor struct {
	Steps   []Step
	Hits    []Hit
	waiting []countdown
}

type countdown struct {
	Strike
	seen int
}

// Follow returns a cursor for one run.
func (s Schedule) Follow() *Cursor {
	c := &Cursor{}
	for _, k := range s {
		c.waiting = append(c.waiting, countdown{Strike: k})
	}
	return c
}

// Meet notes a step, and returns the fault that is to strike it, if any. A fault whose step
// is taken, or is of the wrong nature, goes on to the next of the class.
func (c *Cursor) Meet(s Step) (f Fault, strikes bool) {
	c.Steps = append(c.Steps, s)
	if len(c.waiting) == 0 {
		return 0, false
	}
	exact, due := exactly(s), -1
	for i := range c.waiting {
		if k := &c.waiting[i]; k.holds(exact) {
			if k.seen++; due < 0 && k.seen >= k.nth && k.Fault.canStrike(s.Nature) {
				due = i
			}
		}
	}
	if due < 0 {
		return 0, false
	}
	hit := Hit{c.waiting[due].Strike, len(c.Steps) - 1}
	c.Hits, c.waiting = append(c.Hits, hit), slices.Delete(c.waiting, due, due+1)
	return hit.Fault, true
}
