package zktest

import (
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/replica"
)

// Leader is [Ensemble.Leader], with an error in place of a failed test.
func (c *Cluster) Leader() (int, error) {
	leader, _, err := c.awaitLeader()
	if err != nil {
		return 0, err
	}
	return leader.id, nil
}

// Followers is [Ensemble.Followers], with an error in place of a failed test.
func (c *Cluster) Followers() (ids []int, err error) {
	leader, all, err := c.awaitLeader()
	if err != nil {
		return nil, err
	}
	for _, v := range all {
		if v.Mode == "follower" && v.follows(leader) {
			ids = append(ids, v.id)
		}
	}
	return ids, nil
}

func (c *Cluster) awaitLeader() (leader *view, all views, err error) {
	err = c.await(func() string {
		all = c.look()
		if leader = all.leader(); leader == nil {
			return "a leader"
		}
		return ""
	})
	return leader, all, err
}

// freshest returns the member that has applied the most under the leader. A
// follower may answer a write before the leader has applied it.
func (all views) freshest(leader *view) *view {
	best := leader
	for i := range all {
		if v := &all[i]; v.follows(leader) && v.Applied > best.Applied {
			best = v
		}
	}
	return best
}

// atLeader calls act on the leader, and again on each new one, until nothing is missing.
func (c *Cluster) atLeader(act func(*replica.Replica), missing func(views) string) error {
	var actedIn uint32
	return c.await(func() string {
		all := c.look()
		leader := all.leader()
		if leader == nil {
			return "a leader"
		}
		if epoch := leader.Quorum.Epochs.Current; epoch != actedIn {
			leader.node.DoIf((*replica.Replica).CanPropose, func(r *replica.Replica) {
				if r.Status().Quorum.Epochs.Current == epoch {
					act(r)
					actedIn = epoch
				}
			})
			if actedIn != epoch {
				return fmt.Sprintf("leader %d to take a request", leader.id)
			}
			all = c.look()
		}
		return missing(all)
	})
}

// eachLive names the first member that serves and keeps up, and has not done the task.
func (all views) eachLive(task string, isDone func(*replica.Replica) bool) (missing string) {
	leader := all.leader()
	if leader == nil {
		return "a leader"
	}
	for _, v := range all {
		done := true
		if v.id == leader.id || v.live() && v.reaches(leader) {
			v.node.Inspect(func(r *replica.Replica) { done = isDone(r) })
		}
		if !done {
			return fmt.Sprintf("member %d to %s", v.id, task)
		}
	}
	return ""
}

// Elect is [Ensemble.Elect], with an error in place of a failed test.
func (c *Cluster) Elect(id int) error {
	if _, err := c.running(id); err != nil {
		return err
	}
	leader, all, err := c.awaitLeader()
	if err != nil {
		return err
	}
	chosen := slices.IndexFunc(all, func(v view) bool { return v.id == id })
	if chosen < 0 || !all[chosen].reaches(leader) || !slices.Contains(leader.Quorum.Membership.Voters(), zab.ID(id)) {
		return fmt.Errorf("member %d cannot lead: it is not a voter within reach of the quorum", id)
	}
	abstain := func(abstain bool) {
		for _, v := range all {
			if v.id != id && v.node != nil {
				v.node.Adjust(func(r *replica.Replica) { r.Abstain(abstain) })
			}
		}
	}
	abstain(true)
	defer abstain(false)
	err = c.atLeader(func(r *replica.Replica) {
		if r.Status().Quorum.Leader != zab.ID(id) {
			r.Yield(zab.ID(id))
		}
	}, func(all views) string {
		if leader := all.leader(); leader == nil || leader.id != id {
			return fmt.Sprintf("member %d to lead", id)
		}
		return ""
	})
	if err != nil {
		return err
	}
	return c.Settle()
}
