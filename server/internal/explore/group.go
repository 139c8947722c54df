package explore

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// repeats is how often a failure is run again, to see whether it depends on timing.
const repeats = 3

// Group is the runs that failed alike.
type Group struct {
	Example   *Outcome   // with the fewest faults
	Schedules []Schedule // of all the runs
	Reruns    int        // of the example's schedule
	Repeated  int        // how many of those failed alike

	rank int // of the example
}

func (g *Group) compare(o *Outcome, rank int) int {
	return cmp.Or(cmp.Compare(len(g.Example.Hits), len(o.Hits)), cmp.Compare(g.rank, rank))
}

func (s *search) file(o *Outcome, rank int) {
	i := slices.IndexFunc(s.Groups, func(g *Group) bool { return g.Example.isLike(o) })
	if i < 0 {
		i, s.Groups = len(s.Groups), append(s.Groups, &Group{Example: o, rank: rank})
	}
	g := s.Groups[i]
	if g.Schedules = append(g.Schedules, o.Struck()); g.compare(o, rank) > 0 {
		g.Example, g.rank = o, rank
	}
}

// polish shrinks and repeats each group's example, and puts the groups in order.
func (s *search) polish(ctx context.Context) {
	s.each(len(s.Groups), time.Time{}, func(i int) { s.shrink(ctx, s.Groups[i]) })
	s.each(len(s.Groups)*repeats, time.Time{}, func(i int) {
		g := s.Groups[i/repeats]
		if o := s.try(ctx, g.Example.Struck()); o != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			if g.Reruns++; o.isLike(g.Example) {
				g.Repeated++
			}
		}
	})
	slices.SortFunc(s.Groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.Example.Verdict, b.Example.Verdict), a.compare(b.Example, b.rank))
	})
}

// shrink leaves out one fault after another, as long as the run fails alike.
func (s *search) shrink(ctx context.Context, g *Group) {
	for i := 0; i < len(g.Example.Hits) && len(g.Example.Hits) > 1; i++ {
		o := s.try(ctx, slices.Delete(g.Example.Struck(), i, i+1))
		if o == nil {
			return
		}
		if o.isLike(g.Example) {
			g.Example, i = o, -1
		}
	}
}
