package datadir

import (
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
)

// Verdict is the result of checking every file of a member.
type Verdict struct {
	// Standing is what the member would start as.
	Standing      string `json:"standing"`
	AcceptedEpoch uint32 `json:"acceptedEpoch"`
	CurrentEpoch  uint32 `json:"currentEpoch"`
	Snapshots     []Zxid `json:"snapshots"` // the sound ones
	// The log holds Entries entries, in (LogAfter, Last].
	LogAfter  Zxid `json:"logAfter"`
	Entries   int  `json:"entries"`
	Last      Zxid `json:"last"`
	Committed Zxid `json:"committed"` // at least
	Torn      bool `json:"torn"`
	// Nodes, Sessions and Digest describe the tree at Last.
	Nodes    int      `json:"nodes"`
	Sessions int      `json:"sessions"`
	Digest   string   `json:"digest"`
	Problems []string `json:"problems"`
}

// Verify does what a start would, and also checks the older snapshots and log
// that a start would fall back on.
func (f Folder) Verify() (Verdict, error) {
	o, err := f.readable()
	if err != nil {
		return Verdict{}, err
	}
	r, err := backup.Steady(o)
	if err != nil {
		return Verdict{}, err
	}
	if r.Epochs.Standing == zab.Blank && r.Last() == 0 {
		return Verdict{}, fmt.Errorf("%s holds no zkd data", o.DataDir)
	}
	v := Verdict{
		Standing: r.Epochs.Standing.String(), AcceptedEpoch: r.Epochs.Accepted, CurrentEpoch: r.Epochs.Current,
		Last: Zxid(r.Last()), Committed: Zxid(r.Marker), Snapshots: []Zxid{}, Problems: []string{},
	}
	for _, damage := range r.Damage {
		v.report(damage)
	}
	if len(r.Damage) == 0 && r.Epochs.Standing > zab.Intact {
		v.report(fmt.Errorf("%s lost data earlier, and its member has not synced since", o.DataDir))
	}
	v.report(backup.Replay(r.Tree, r.Entries))
	v.Nodes, v.Sessions, v.Digest = r.Tree.Totals().Nodes, r.Tree.Totals().Sessions, fmt.Sprintf("%016x", r.Tree.Digest())
	if err := v.checkSnapshots(o, r.Snapshot); err != nil {
		return Verdict{}, err
	}
	v.checkLog(o)
	return v, nil
}

func (v *Verdict) report(err error) {
	if err != nil && !slices.Contains(v.Problems, err.Error()) {
		v.Problems = append(v.Problems, err.Error())
	}
}

func (v *Verdict) checkSnapshots(o store.Options, loaded zab.Zxid) error {
	zxids, err := snapshot.List(o.FS, o.DataDir)
	if err != nil {
		return err
	}
	for _, z := range zxids {
		var err error
		if z != loaded || z == 0 {
			_, _, err = store.LoadSnapshot(o, z)
		}
		switch {
		case err == nil:
			v.Snapshots = append(v.Snapshots, Zxid(z))
		case format.IsDamage(err):
			v.report(err)
		default:
			return err
		}
	}
	return nil
}

func (v *Verdict) checkLog(o store.Options) {
	codec := tree.NewCodec()
	var txn tree.Txn
	start, survey, err := scanLog(o, 0, func(e zab.Entry) error {
		if Zxid(e.Zxid) <= v.Last { // a running member has gone further by now
			v.Entries++
		}
		_, err := backup.Decode(codec, e, &txn)
		return err
	})
	if v.report(err); err != nil {
		return
	}
	v.LogAfter, v.Torn = Zxid(start), survey.Torn
	if survey.Damage != nil {
		v.report(survey.Damage)
	}
}
