package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/snapshot"
)

func threeVoters() []zab.Member { return []zab.Member{{ID: 1}, {ID: 2}, {ID: 3}} }

func seatOf(id zab.ID) *Seat { return &Seat{ID: id, Members: threeVoters()} }

// newMember has two snapshots and several segments, and has stopped cleanly.
func newMember(t *testing.T, id zab.ID) (*world, *vfs.Mem) {
	w, disk := newMemWorld(t)
	w.opts.Seat, w.opts.Rand = seatOf(id), rand.New(rand.NewPCG(uint64(id), 0))
	require.NoError(t, w.live())
	return w, disk
}

// files holds contents by path.
type files map[string][]byte

func take(t *testing.T, disk *vfs.Mem, prefixes ...string) files {
	taken := files{}
	for _, prefix := range prefixes {
		for _, path := range filesNamed(disk, prefix) {
			data, err := vfs.ReadFile(disk, path)
			require.NoError(t, err)
			taken[path] = data
		}
	}
	return taken
}

// put replaces all the files that have one of the prefixes.
func (f files) put(t *testing.T, disk *vfs.Mem, prefixes ...string) {
	for _, prefix := range prefixes {
		remove(t, disk, filesNamed(disk, prefix)...)
	}
	for path, data := range f {
		require.NoError(t, disk.MkdirAll(filepath.Dir(path)))
		require.NoError(t, vfs.WriteFile(disk, path, data))
		require.NoError(t, disk.SyncDir(filepath.Dir(path)))
	}
}

func (w *world) requireRefusal(disk *vfs.Mem, cause string) {
	w.t.Helper()
	before := disk.Version()
	require.ErrorContains(w.t, w.open(), cause)
	require.Equal(w.t, before, disk.Version(), "a refusal changes nothing")
}

func TestAnotherMembersFilesAreRefused(t *testing.T) {
	for cause, prefixes := range map[string][]string{
		"belongs to member 2, and this is member 1":                     {"log.", "snapshot.", "epochs."},
		"/log/log.000000030000000f was written by another member":       {"log."},
		"/data/snapshot.0000000300000009 was written by another member": {"snapshot."},
	} {
		w, disk := newMember(t, 1)
		_, other := newMember(t, 2)
		own := take(t, disk, prefixes...)
		take(t, other, prefixes...).put(t, disk, prefixes...)
		w.requireRefusal(disk, cause)

		own.put(t, disk, prefixes...)
		w.requireWhole(disk)
	}
}

func TestAnotherMembersSnapshotIsRefusedWithoutTheEpochsToo(t *testing.T) {
	w, disk := newMember(t, 1)
	_, other := newMember(t, 2)
	take(t, other, "snapshot.").put(t, disk, "snapshot.", "epochs.")
	w.requireRefusal(disk, "nothing shows that the snapshot there belongs with the log")
}

func TestSwappedFoldersAreRefused(t *testing.T) {
	w, disk := newMember(t, 1)
	w.opts.DataDir, w.opts.LogDir = w.opts.LogDir, w.opts.DataDir
	w.requireRefusal(disk, "swapped")
}

func TestTheOverrideGivesAFolderToAnotherMember(t *testing.T) {
	w, disk := newMember(t, 1)
	firstLog := take(t, disk, "log.")
	w.opts.Seat = seatOf(2)
	require.NoError(t, vfs.WriteFile(disk, "/data/"+OverrideFile, nil))
	w.requireWhole(disk)
	require.NoError(t, w.stop())

	w.opts.Seat = seatOf(1)
	w.requireRefusal(disk, "belongs to member 2")
	w.opts.Seat = seatOf(2)
	firstLog.put(t, disk, "log.")
	w.requireRefusal(disk, "written by another member")
}

func TestCopiesOfAFolderThatIsNobodysPartAtTheirFirstStart(t *testing.T) {
	template, disk := newMemWorld(t)
	template.opts.Seat = standalone
	require.NoError(t, template.live())
	var members []*world
	var disks []*vfs.Mem
	for id := range zab.ID(2) {
		w, copied := *template, vfs.NewMem()
		w.opts.FS, w.opts.Rand = copied, rand.New(rand.NewPCG(uint64(id), 7))
		w.history = slices.Clone(w.history)
		take(t, disk, "").put(t, copied)
		w.opts.Seat = seatOf(3)
		require.NoError(t, run(w.open, w.stop)) // a wrong id binds nothing until it promises
		w.opts.Seat = seatOf(id + 1)
		require.NoError(t, run(w.open, w.newEpoch, w.stop))
		members, disks = append(members, &w), append(disks, copied)
	}
	members[0].opts.Seat = seatOf(3)
	members[0].requireRefusal(disks[0], "belongs to member 1")
	take(t, disks[0], "log.").put(t, disks[1], "log.")
	members[1].requireRefusal(disks[1], "written by another member")
}

func TestAVolumeThatComesBackLateIsOutOfDate(t *testing.T) {
	for _, volume := range [][]string{{"log."}, {"epochs.", "snapshot."}} {
		w, disk := newMember(t, 1)
		unmounted := take(t, disk, volume...)
		files{}.put(t, disk, volume...)
		require.NoError(t, run(w.open, w.stop))
		unmounted.put(t, disk, volume...)
		r := w.reopen()
		require.Equal(t, w.epochs, r.Epochs, "a start that did not sync is undone")
		require.Equal(t, w.acked, w.prefix(r))
		require.NoError(t, w.close())

		// It syncs in the same epoch, so that only the tag can tell.
		files{}.put(t, disk, volume...)
		require.NoError(t, w.open())
		require.NoError(t, w.store.StoreEpochs(w.epochs))
		require.NoError(t, w.close())
		unmounted.put(t, disk, volume...)
		r = w.reopen()
		require.Equal(t, zab.Amnesic, r.Epochs.Standing, volume)
		require.ErrorContains(t, r.Damage[len(r.Damage)-1], "from different times")
	}
}

func TestAVolumeThatIsMountedUnderAWaitingMemberIsNotOverwritten(t *testing.T) {
	w, disk := newMember(t, 1)
	unmounted := take(t, disk, "log.")
	files{}.put(t, disk, "log.")
	require.NoError(t, w.open())
	unmounted.put(t, disk)
	require.ErrorContains(t, w.sync(), "start it again")
	require.NoError(t, w.close())
	w.requireWhole(disk)
}

func TestAnOlderCopyOfOneFolderIsNoticed(t *testing.T) {
	for standing, volume := range map[zab.Standing][]string{zab.Quarantined: {"log."}, zab.Amnesic: {"epochs.", "snapshot."}} {
		w, disk := newMember(t, 1)
		older := take(t, disk, volume...)
		require.NoError(t, run(w.open, w.newEpoch, w.write, w.stop))
		older.put(t, disk, volume...)
		r := w.reopen()
		require.Equal(t, standing, r.Epochs.Standing)
		require.ErrorContains(t, r.Damage[0], "older copy")
	}
}

func (w *world) logMembership(m zab.Membership) error {
	entry := w.propose(1)
	entry[0].Kind, entry[0].Data = zab.KindMembership, m.Encode()
	return w.store.Write(entry, entry[0].Zxid)
}

func TestServingAnEnsemblesFolderAloneForksIt(t *testing.T) {
	const ensemble = 7
	alone := &Seat{ID: 1, Members: threeVoters()[:1]}
	for name, c := range map[string]struct {
		first, then *Seat
		logged      zab.Membership
		forks       bool
	}{
		"standalone":                    {seatOf(1), standalone, zab.Membership{Members: threeVoters(), Dynamic: true}, true},
		"standalone, bound to nobody":   {nil, standalone, zab.Membership{Members: threeVoters()}, true},
		"standalone, before any change": {seatOf(1), standalone, zab.Membership{Members: alone.Members}, true},
		"one line":                      {seatOf(1), alone, zab.Membership{Members: threeVoters()}, true},
		"one line that is outranked":    {seatOf(1), alone, zab.Membership{Members: threeVoters(), Dynamic: true}, false},
		"standalone all along":          {standalone, standalone, zab.Membership{Members: standalone.Members}, false},
		"a sole voter all along":        {alone, alone, zab.Membership{Members: alone.Members}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := newMemWorld(t)
			w.opts.Seat, c.logged.Ensemble = c.first, ensemble
			require.NoError(t, run(w.open, w.newEpoch, func() error { return w.logMembership(c.logged) }, w.stop))

			w.opts.Seat = c.then
			require.Equal(t, c.forks, w.reopen().Forked)
			require.NoError(t, w.stop())
			r := w.reopen()
			require.Equal(t, c.forks, r.Forked, "nothing is stored until it promises")
			require.Equal(t, c.forks, r.Epochs.Ensemble != 0)
			require.NoError(t, w.store.StoreEpochs(r.Epochs))
			require.NoError(t, w.close())

			again := w.reopen()
			require.False(t, again.Forked)
			require.Equal(t, r.Epochs, again.Epochs)
		})
	}
}

func TestEpochsOfAnotherEnsembleAreRefused(t *testing.T) {
	w, disk := newMemWorld(t)
	require.NoError(t, run(w.open, w.newEpoch))
	require.NoError(t, w.logMembership(zab.Membership{Ensemble: 7}))
	w.epochs.Ensemble = 8
	require.NoError(t, w.store.StoreEpochs(w.epochs))
	require.NoError(t, w.close())
	w.requireRefusal(disk, "of another ensemble")
}

// releasedFolder puts the log and epochs of format version 1 on a memory disk.
// That cannot hold their bbolt snapshot, so an equal one without a tag stands in.
func releasedFolder(t *testing.T, w *world) *vfs.Mem {
	disk, released := vfs.NewMem(), files{}
	names, err := os.ReadDir("testdata/version1")
	require.NoError(t, err)
	for _, name := range names {
		if !strings.HasPrefix(name.Name(), "snapshot.") {
			released["/data/"+name.Name()], err = os.ReadFile("testdata/version1/" + name.Name())
			require.NoError(t, err)
		}
	}
	released.put(t, disk)
	const covered = 9 // entries, of which the segments hold several more
	count := slices.IndexFunc(w.history, func(e zab.Entry) bool { return e.Zxid == zab.MakeZxid(3, covered) }) + 1
	file, err := snapshot.Create(disk, "/data", snapshot.Header{Zxid: w.zxid(count), Membership: fmt.Append(nil, "members at ", w.zxid(count))})
	require.NoError(t, err)
	next := w.blocks(count)
	for b, more, _ := next(); more; b, more, _ = next() {
		require.NoError(t, file.Add(b))
	}
	_, err = file.Commit()
	require.NoError(t, err)
	return disk
}

func TestMigrationSurvivesAPowerCutAtEveryOperation(t *testing.T) {
	atEveryOperation(t, 30, func(t *testing.T, n int) (struck bool) {
		for seed := range uint64(3) {
			w, _ := newMemWorld(t)
			require.NoError(t, w.live()) // the same history
			disk := releasedFolder(t, w)
			w.opts.FS, w.opts.LogDir, w.opts.Seat = disk, "", seatOf(1)
			hit := strike(disk, n, vfs.Op.Mutates, func() { disk.PowerCut(rand.New(rand.NewPCG(seed, uint64(n)))) })
			_ = run(w.open, w.newEpoch, w.truncate) // back into an older segment
			struck = *hit
			disk.Crash()
			w.requireWhole(disk)
		}
		return struck
	})
}
