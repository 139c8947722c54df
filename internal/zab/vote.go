package zab

import "cmp"

// Progress is how much of the history a member can vouch for.
type Progress struct {
	Current uint32 // the latest epoch whose starting history it holds in full
	Last    Zxid   // the end of its log
}

// Compare puts the epoch first. A longer log from an older epoch ends in
// entries that a later leader did not adopt, and so were never committed.
func (p Progress) Compare(other Progress) int {
	return cmp.Or(cmp.Compare(p.Current, other.Current), cmp.Compare(p.Last, other.Last))
}

// Candidate is a member as a vote sees it.
type Candidate struct {
	ID       ID
	Progress Progress
}

// Outranks is the order of the vote: the most progress wins, and then the highest id.
func (c Candidate) Outranks(other Candidate) bool {
	return cmp.Or(c.Progress.Compare(other.Progress), cmp.Compare(c.ID, other.ID)) > 0
}
