package explore

import (
	"fmt"
	"hash/fnv"
)

// mostAlike is how many steps of a loop are tried, of one that polls or retries.
const mostAlike = 3

// target is a point, as one run showed it.
type target struct {
	Point
	nature Nature
	spared bool // it is Taken, or only repeats the reads just before it
}

// survey returns a target for each step.
func (v vocabulary) survey(steps []Step) []target {
	// A cursor knows a point's shape and not the vocabulary, so it counts every step that fits the
	// shape. The numbers given here must do the same.
	classes, counts := map[class]class{}, map[class]int{}
	exacts := make([]class, len(steps))
	for i, s := range steps {
		exacts[i] = exactly(s)
		if _, known := classes[exacts[i]]; !known {
			c := v.classOf(s)
			classes[exacts[i]], counts[c] = c, 0
		}
	}
	targets := make([]target, len(steps))
	previous, repeats := map[string]Step{}, map[string]int{}
	for i, s := range steps {
		for c := range counts {
			if c.holds(exacts[i]) {
				counts[c]++
			}
		}
		if repeats[s.Client]++; s.Nature != Read || s != previous[s.Client] {
			previous[s.Client], repeats[s.Client] = s, 1
		}
		c := classes[exacts[i]]
		targets[i] = target{Point{c, counts[c]}, s.Nature, s.Nature == Taken || repeats[s.Client] > mostAlike}
	}
	return targets
}

// baseline is what the program does when nothing goes wrong.
type baseline struct {
	vocabulary
	targets []target
	usual   map[class]int // how many steps of each class it takes
}

func newBaseline(first, second []Step) *baseline {
	b := &baseline{vocabulary: learn(first, second), usual: map[class]int{}}
	known := map[Point]bool{}
	for _, steps := range [][]Step{first, second} {
		counts := map[class]int{}
		for _, t := range b.survey(steps) {
			counts[t.class]++
			b.usual[t.class] = max(b.usual[t.class], counts[t.class])
			if !t.spared && !known[t.Point] {
				known[t.Point], b.targets = true, append(b.targets, t)
			}
		}
	}
	return b
}

// recovery returns the steps that a run took only because of its faults, from the last fault on.
// Of a class that it used more often than usual, those are the first to follow the fault.
//
// The fingerprint is the same for two runs in which each client sent and heard the same, and had
// come equally far at the last fault. A further fault would do the same to both.
func (b *baseline) recovery(o *Outcome) (recovery []target, fingerprint uint64) {
	targets, last := b.survey(o.Steps), o.Hits[len(o.Hits)-1].Step
	counts := map[class]int{}
	for _, t := range targets {
		counts[t.class]++
	}
	taken, positions := map[class]int{}, map[string]int{}
	for i, t := range targets {
		extra := counts[t.class] - b.usual[t.class]
		if t.class == targets[last].class {
			extra = max(extra, 1) // a retry, even if the program then does less than usual
		}
		if i > last && !t.spared && taken[t.class] < min(extra, mostAlike) {
			taken[t.class]++
			recovery = append(recovery, t)
		}
		// A sum, so that the order among clients does not matter.
		positions[t.client]++
		hash := fnv.New64a()
		_, _ = fmt.Fprintln(hash, positions[t.client], t.class, o.Steps[i].Result, i == last)
		fingerprint += hash.Sum64()
	}
	return recovery, fingerprint
}
