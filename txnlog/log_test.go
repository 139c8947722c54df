package txnlog

import (
	"bytes"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

func scanAll(t testing.TB, o Options, after Zxid) (*Survey, []Entry) {
	t.Helper()
	entries := []Entry{}
	survey, err := Scan(o, after, func(e Entry) error {
		entries = append(entries, e)
		return nil
	})
	require.NoError(t, err)
	return survey, entries
}

func run(first, last Zxid) (entries []Entry) {
	for z := first; z <= last; z++ {
		entries = append(entries, Entry{Zxid: z, Prev: z - 1, Data: []byte("entry " + z.String())})
	}
	return entries
}

func newLog(t testing.TB, segmentBytes int64, batches ...[]Entry) (*Log, *vfs.Mem, Options) {
	t.Helper()
	disk := vfs.NewMem()
	o := Options{FS: disk, Dir: "/log", SegmentBytes: segmentBytes, Rand: rand.New(rand.NewPCG(1, 2))}
	survey, _ := scanAll(t, o, 0)
	require.True(t, survey.Missing)
	l, err := survey.Open()
	require.NoError(t, err)
	for _, batch := range batches {
		require.NoError(t, l.Write(batch, l.Last()))
		require.NoError(t, l.Sync())
	}
	return l, disk, o
}

func offsetOf(t *testing.T, disk vfs.FS, path, text string) int64 {
	t.Helper()
	data, err := vfs.ReadFile(disk, path)
	require.NoError(t, err)
	require.Contains(t, string(data), text)
	return int64(bytes.Index(data, []byte(text)))
}

func TestABatchIsOneWriteAndOneSync(t *testing.T) {
	l, disk, _ := newLog(t, 0)
	var ops []vfs.Op
	disk.SetHook(func(op vfs.Op, _ string) error {
		ops = append(ops, op)
		return nil
	})
	require.NoError(t, l.Write(run(1, 10_000), 0))
	require.NoError(t, l.Write(nil, 5))
	require.NoError(t, l.Sync())
	require.NoError(t, l.Sync())
	require.Equal(t, []vfs.Op{vfs.OpWrite, vfs.OpSync, vfs.OpWrite, vfs.OpSync}, ops)
}

func TestMarker(t *testing.T) {
	l, disk, o := newLog(t, 0, run(1, 3))
	require.NoError(t, l.Write(nil, 2))
	survey, _ := scanAll(t, o, 0)
	require.Equal(t, Zxid(2), survey.Marker)

	require.NoError(t, l.Write(run(4, 6), 6))
	require.NoError(t, l.Sync())
	require.NoError(t, disk.Flip(o.path(0), offsetOf(t, disk, o.path(0), "entry 0:5")))
	survey, _ = scanAll(t, o, 0)
	require.True(t, survey.Torn)
	require.Equal(t, Zxid(4), survey.Marker, "it never passes the last entry")
}

func TestBadRecordIsDamageOnlyIfABatchFollows(t *testing.T) {
	l, disk, o := newLog(t, 0, run(1, 2), run(3, 5))
	at := offsetOf(t, disk, o.path(0), "entry 0:4")
	require.NoError(t, disk.Flip(o.path(0), at))
	survey, entries := scanAll(t, o, 0)
	require.Nil(t, survey.Damage)
	require.True(t, survey.Torn)
	require.Equal(t, run(1, 3), entries)

	require.NoError(t, l.Close())
	survey, entries = scanAll(t, o, 0)
	require.NotNil(t, survey.Damage, "Close leaves a batch behind the last entries")
	require.Equal(t, o.path(0), survey.Damage.File)
	require.Equal(t, at-frameOverhead-entryOverhead, survey.Damage.Offset)
	require.Equal(t, run(1, 3), entries)

	before, err := vfs.ReadFile(disk, o.path(0))
	require.NoError(t, err)
	_, err = survey.Open()
	require.NoError(t, err)
	aside, err := vfs.ReadFile(disk.Durable(), o.path(0)+".damaged")
	require.NoError(t, err)
	require.Equal(t, before, aside)
}

func TestDataCannotImitateABatch(t *testing.T) {
	l, disk, o := newLog(t, 0, run(1, 1))
	ownBytes, err := vfs.ReadFile(disk, o.path(0))
	require.NoError(t, err)
	batch := run(2, 3)
	batch[1].Data = ownBytes // even the right salt is no use at the wrong offset
	require.NoError(t, l.Write(batch, 0))
	require.NoError(t, l.Sync())
	require.NoError(t, disk.Flip(o.path(0), offsetOf(t, disk, o.path(0), "entry 0:2")))
	survey, entries := scanAll(t, o, 0)
	require.Nil(t, survey.Damage)
	require.Equal(t, run(1, 1), entries)
}

func TestMissingSegmentIsDamage(t *testing.T) {
	for _, follows := range []Zxid{0, 2, 4} {
		_, disk, o := newLog(t, 1, run(1, 2), run(3, 4), run(5, 6))
		require.NoError(t, disk.Remove(o.path(follows)))
		survey, _ := scanAll(t, o, 0)
		require.NotNil(t, survey.Damage)
		require.Equal(t, o.path(max(follows, 2)), survey.Damage.File)
		require.Equal(t, follows, survey.Last)
	}
}

func TestOpenFinishesAnInterruptedRoll(t *testing.T) {
	l, disk, o := newLog(t, 1, run(1, 2))
	disk.SetHook(func(op vfs.Op, path string) error {
		if op == vfs.OpSync && path == o.path(0) {
			return syscall.EIO
		}
		return nil
	})
	require.ErrorIs(t, l.Write(run(3, 3), 0), syscall.EIO)
	disk.SetHook(nil)
	survey, _ := scanAll(t, o, 0)
	_, err := survey.Open()
	require.NoError(t, err)
	disk.PowerCut(nil)
	require.NoError(t, disk.Remove(o.path(2)))
	survey, _ = scanAll(t, o, 0)
	require.NotNil(t, survey.Damage, "only the seal can tell that the newest segment is gone")
}

func TestScanFollowsAWriterIntoNewSegments(t *testing.T) {
	l, _, o := newLog(t, 1, run(1, 1), run(2, 2))
	survey, err := Scan(o, 0, func(e Entry) error {
		if e.Zxid > 3 {
			return nil
		}
		return l.Write(run(l.Last()+1, l.Last()+1), 0)
	})
	require.NoError(t, err)
	require.Nil(t, survey.Damage)
	require.Equal(t, Zxid(5), survey.Last)
}

func TestMisuseIsRefusedAndHarmless(t *testing.T) {
	l, _, o := newLog(t, 0, run(1, 2), []Entry{{Zxid: 9, Prev: 2}})
	require.ErrorContains(t, l.Write(run(11, 11), 0), "cannot be logged after 0:9")
	require.ErrorContains(t, l.Truncate(1), "committed up to 0:2")
	require.ErrorContains(t, l.Truncate(5), "no such entry")
	require.ErrorContains(t, l.Truncate(12), "no such entry")
	require.ErrorContains(t, l.Reset(9), "already reaches")
	require.NoError(t, l.Write(run(10, 10), 0))
	_, entries := scanAll(t, o, 0)
	require.Len(t, entries, 4)
}

func TestNewerFormatsAreRefusedByName(t *testing.T) {
	_, disk, o := newLog(t, 0)
	require.NoError(t, vfs.WriteFile(disk, o.path(0), format.Stamp(segmentMagic, segmentVersion+1)))
	_, err := Scan(o, 0, nil)
	require.ErrorIs(t, err, ErrNewer)
	require.ErrorContains(t, err, o.path(0))

	require.NoError(t, vfs.WriteFile(disk, "/log/epochs.b", format.Stamp(epochsMagic, epochsVersion+1)))
	_, err = ReadEpochs(disk, "/log")
	require.ErrorIs(t, err, ErrNewer)
	require.ErrorContains(t, err, "epochs.b")
}

func FuzzSegment(f *testing.F) {
	_, disk, o := newLog(f, 150, run(1, 2), nil, run(3, 4), run(5, 5))
	seed, err := vfs.ReadFile(disk, o.path(0))
	require.NoError(f, err)
	f.Add(seed)
	f.Add(seed[:headerSize+60])
	f.Fuzz(func(t *testing.T, data []byte) {
		_, disk, o := newLog(t, 150)
		require.NoError(t, vfs.WriteFile(disk, o.path(0), data))
		survey, err := Scan(o, 0, func(Entry) error { return nil })
		if err != nil {
			require.ErrorIs(t, err, ErrNewer)
			return
		}
		l, err := survey.Open()
		require.NoError(t, err)
		require.NoError(t, l.Write(run(survey.Last+1, survey.Last+1), 0))
		again, _ := scanAll(t, o, 0)
		require.Nil(t, again.Damage)
		require.Equal(t, survey.Last+1, again.Last)
	})
}

func BenchmarkSmallBatch(b *testing.B) {
	survey, _ := scanAll(b, Options{Dir: b.TempDir()}, 0)
	l, err := survey.Open()
	require.NoError(b, err)
	defer l.Close()
	batch := []Entry{{Data: make([]byte, 150)}}
	for b.Loop() {
		batch[0].Prev, batch[0].Zxid = l.Last(), l.Last()+1
		require.NoError(b, l.Write(batch, 0))
		require.NoError(b, l.Sync())
	}
}
