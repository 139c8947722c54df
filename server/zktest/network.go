package zktest

import (
	"slices"
	"time"
)

// Partition is [Ensemble.Partition], with an error in place of a failed test.
func (c *Cluster) Partition(groups ...[]int) error {
	if _, err := c.find(slices.Concat(groups...)...); err != nil {
		return err
	}
	sides := map[int]int{}
	for i, group := range groups {
		for _, id := range group {
			if _, twice := sides[id]; twice {
				return misuse("member %d is named twice", id)
			}
			sides[id] = i + 1
		}
	}
	c.peers.change(func() { c.peers.sides = sides })
	c.redial()
	return c.Settle()
}

// Isolate is [Ensemble.Isolate], with an error in place of a failed test.
func (c *Cluster) Isolate(ids ...int) error {
	if _, err := c.find(ids...); err != nil {
		return err
	}
	c.peers.change(func() {
		for _, id := range ids {
			c.peers.sides[id] = maxMembers + id // a side that no group has
		}
	})
	return c.Settle()
}

// Silence is [Ensemble.Silence], with an error in place of a failed test.
func (c *Cluster) Silence(from, to int) error {
	return c.shape(from, to, func(s *shape) { s.silent = true })
}

// DelayLink is [Ensemble.DelayLink], with an error in place of a failed test.
func (c *Cluster) DelayLink(from, to int, d time.Duration) error {
	return c.shape(from, to, func(s *shape) { s.delay = d })
}

func (c *Cluster) shape(from, to int, edit func(*shape)) error {
	if _, err := c.find(from, to); err != nil {
		return err
	}
	if from == to {
		return misuse("a member has no link to itself")
	}
	c.peers.change(func() {
		s := c.peers.shapes[route{from, to}]
		edit(&s)
		c.peers.shapes[route{from, to}] = s
	})
	return nil
}

// Heal is [Ensemble.Heal], with an error in place of a failed test.
func (c *Cluster) Heal() error {
	c.peers.heal()
	c.redial()
	return c.Settle()
}

func (c *Cluster) redial() {
	for _, m := range c.all() {
		if n := m.node.Load(); n != nil {
			n.Redial()
		}
	}
}
