package zktest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/replica"
)

var errNoReconfig = errors.New("changing the members needs the Reconfig option")

// AddMember is [Ensemble.AddMember], with an error in place of a failed test.
func (c *Cluster) AddMember() (int, error) { return c.add(false) }

// AddObserver is [Ensemble.AddObserver], with an error in place of a failed test.
func (c *Cluster) AddObserver() (int, error) { return c.add(true) }

func (c *Cluster) add(observer bool) (int, error) {
	if !c.opts.reconfig {
		return 0, errNoReconfig
	}
	if _, err := c.Leader(); err != nil {
		return 0, err
	}
	var m *member
	err := c.exclusively(func() (err error) {
		if len(c.all()) == maxMembers {
			return fmt.Errorf("an ensemble holds at most %d members", maxMembers)
		}
		m, err = c.newMember(observer)
		return err
	})
	if err != nil {
		return 0, err
	}
	if err := c.join(m); err != nil {
		return 0, errors.Join(err, c.discard(m))
	}
	return m.id, c.Settle()
}

func (c *Cluster) join(m *member) error {
	if err := c.exclusively(func() error { return c.openDoors(m) }); err != nil {
		return err
	}
	if m.tls != nil { // only a member may sync, and it must not count before it has
		observer := m.spec
		observer.Observer = true
		if err := c.reconfigure(observer, true); err != nil {
			return err
		}
	}
	if err := c.exclusively(func() error { return c.startMembers([]*member{m}) }); err != nil {
		return err
	}
	return c.reconfigure(m.spec, true)
}

// RemoveMember is [Ensemble.RemoveMember], with an error in place of a failed test.
func (c *Cluster) RemoveMember(id int) error {
	if !c.opts.reconfig {
		return errNoReconfig
	}
	m, err := c.findOne(id)
	if err != nil {
		return err
	}
	if err := c.reconfigure(m.spec, false); err != nil {
		return err
	}
	if err := c.discard(m); err != nil {
		return err
	}
	return c.Settle()
}

func (c *Cluster) discard(m *member) error {
	return c.exclusively(func() error {
		c.halt(m, true)
		m.port.close()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.members = slices.DeleteFunc(c.members, func(other *member) bool { return other == m })
		return nil
	})
}

// reconfigure returns once the live members have committed a membership that has spec, or lacks its id.
func (c *Cluster) reconfigure(spec zab.Member, present bool) error {
	isDone := func(r *replica.Replica) bool {
		listed, found := r.Status().Quorum.Membership.Find(spec.ID)
		return present && listed == spec || !present && !found
	}
	if err := c.Settle(); err != nil { // an earlier change must be over, and a joiner in sync
		return err
	}
	code := wire.OK
	err := c.atLeader(func(r *replica.Replica) {
		if code = wire.OK; isDone(r) {
			return
		}
		members := slices.DeleteFunc(slices.Clone(r.Status().Quorum.Membership.Members), func(other zab.Member) bool { return other.ID == spec.ID })
		if present {
			members = append(members, spec)
		}
		code = r.Reconfigure(members)
	}, func(all views) string {
		if code != wire.OK {
			return ""
		}
		return all.eachLive("commit the new membership", isDone)
	})
	if err == nil && code != wire.OK {
		return fmt.Errorf("the leader refused the change: %v", code)
	}
	return err
}
