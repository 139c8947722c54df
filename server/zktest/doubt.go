package zktest

import "slices"

// doubt is a sign that a test did not test what it meant to.
type doubt struct {
	by     *Ensemble // whose control raised it; nil for the Cluster's own
	text   string
	unless *Fault // if set, the doubt is over once this has struck
}

func (d doubt) isOver() bool { return d.unless != nil && d.unless.Hits() > 0 }

func (c *Cluster) addDoubt(d doubt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.doubts = append(slices.DeleteFunc(c.doubts, doubt.isOver), d)
}

// disown leaves the doubts that e's controls raised to the Cluster.
func (c *Cluster) disown(e *Ensemble) {
	for _, d := range c.takeDoubts(e) {
		d.by = nil
		c.addDoubt(d)
	}
}

// takeDoubts hands out each doubt once, so that tests which share a Cluster hear only of their own.
func (c *Cluster) takeDoubts(by ...*Ensemble) (taken []doubt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.doubts = slices.DeleteFunc(c.doubts, func(d doubt) bool {
		ours := slices.Contains(by, d.by)
		if ours && !d.isOver() {
			taken = append(taken, d)
		}
		return ours
	})
	return taken
}
