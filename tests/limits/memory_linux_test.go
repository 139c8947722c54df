package limits

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
)

// Each of the tests asks for more than this, if nothing stops it.
const twoGiB = "-d 2097152"

func megabytePath(number int) string {
	return fmt.Sprintf("/%04d%s", number, strings.Repeat("x", 1_000_000))
}

func TestWatchesAreBoundedForEachConnection(t *testing.T) {
	m := startConfined(t, twoGiB)
	greedy, other := open(t, m), open(t, m)
	// One frame is renumbered in place, since each copy is slow under the race detector.
	frame := wire.AppendRequest(nil, 1, wire.OpExists, Watch(wire.OpExists, megabytePath(0)).Body.Append(nil))
	number, held := frame[bytes.IndexByte(frame, '/')+1:], 0
	for ; held < 3000; held++ {
		copy(number, fmt.Sprintf("%04d", held))
		greedy.Write(frame)
		if reply, _ := greedy.Next(); reply.Code != wire.NoNode {
			break
		}
	}
	require.Equal(t, 256<<20/1_000_000, held)

	next := megabytePath(held)
	other.Expect(wire.OK, Mkdir(next), Watch(wire.OpGetData, next))
	greedy.Expect(wire.QuotaExceeded,
		Watch(wire.OpExists, next), Watch(wire.OpGetData, next), Watch(wire.OpGetChildren, next), AddWatch(next, wire.WatchRecursive),
		wire.Part{Op: wire.OpSetWatches, Body: wire.SetWatchesRequest{Data: []string{}, Exist: []string{megabytePath(-1)}, Child: []string{}}})
	greedy.Expect(wire.OK, Read(wire.OpGetData, next))

	other.Expect(wire.OK, Mkdir(megabytePath(0)))
	reply, events := greedy.Call(Watch(wire.OpGetData, next))
	require.Len(t, events, 1, "the watches that it holds still fire")
	require.Equal(t, wire.OK, reply.Code, "which makes room")
}

func TestClientsThatNeverReadCannotFillTheMemoryTogether(t *testing.T) {
	m := startConfined(t, twoGiB)
	const deaf, events = 60, 50 // each stays below the limit for one connection
	writer, path := open(t, m), megabytePath(0)
	writer.Expect(wire.OK, Mkdir(path))
	for range deaf {
		open(t, m).Expect(wire.OK, AddWatch("/", wire.WatchRecursive))
	}
	for version := range int32(events) {
		writer.Expect(wire.OK, SetData(path, "", version))
	}
	m.Process().WaitOutput("does not read its replies and events")
	open(t, m).Expect(wire.OK, SetData(path, "", events))
}

func TestLengthsAndCountsAreNotBelieved(t *testing.T) {
	m := startConfined(t, twoGiB)
	s := open(t, m)
	const huge = 1<<31 - 1
	pathAndData := wire.AppendString(wire.AppendString(nil, "/a"), "")
	for op, start := range map[wire.Op][]byte{
		wire.OpGetData:    nil,
		wire.OpSetData:    wire.AppendString(nil, "/"),
		wire.OpCreate:     pathAndData,
		wire.OpSetWatches: wire.AppendInt64(nil, 0),
	} {
		s.Expect(wire.MarshallingError, wire.Part{Op: op, Body: Raw(wire.AppendInt32(start, huge))})
	}
	s.Write(wire.AppendInt32(nil, huge))
	_, stillOpen := s.Next()
	require.False(t, stillOpen)
	open(t, m).Expect(wire.OK, Mkdir("/a"))
}

func TestADeepTree(t *testing.T) {
	m := startConfined(t, twoGiB)
	const depth = 4000
	s, deepest := open(t, m), strings.Repeat("/d", depth)
	s.Expect(wire.OK, Mkdir("/d"))
	s.Expect(wire.OK, SetQuota("/d", "count=1000000,bytes=-1")...)
	for level := 2; level <= depth; level += 100 {
		var creates []wire.Part
		for end := level; end < level+100 && end <= depth; end++ {
			creates = append(creates, Mkdir(deepest[:2*end]))
		}
		s.Expect(wire.OK, Multi(creates...))
	}
	m.Process().WaitOutput("stored a snapshot")
	m.Kill()
	restart(m)

	s = open(t, m)
	require.Equal(t, wire.AppendInt32(nil, depth-1), s.Expect(wire.OK, OnPath(wire.OpGetAllChildrenNumber, "/d")).Body)
	s.Expect(wire.OK, AddWatch("/d", wire.WatchRecursive))
	_, events := s.Call(Delete(deepest, -1))
	require.Len(t, events, 1)

	// The deepest that a frame can name. Work for each of its levels would outlast the client's patience.
	abyss := strings.Repeat("/d", 500_000)
	for range 20 {
		s.Expect(wire.NoNode, Mkdir(abyss), SetData(abyss, "", -1), Delete(abyss, -1), Watch(wire.OpExists, abyss))
	}
	require.Equal(t, "standalone", procs.Mode(m.Addr))
}
