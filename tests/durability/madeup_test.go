package durability

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// A line is one call in a made-up trace. It takes no time, unless it says so.
type line struct {
	label  string
	member int
	text   string
}

type story []line

func (s story) at(label string) int {
	return slices.IndexFunc(s, func(l line) bool { return l.label == label })
}

func (s story) without(label string) story {
	return slices.Delete(slices.Clone(s), s.at(label), s.at(label)+1)
}

func (s story) moved(label, before string) story {
	rest := s.without(label)
	return slices.Insert(rest, rest.at(before), s[s.at(label)])
}

// ending gives a call another result.
func (s story) ending(label, result string) story {
	s = slices.Clone(s)
	l := &s[s.at(label)]
	l.text = l.text[:strings.LastIndex(l.text, " = ")] + " = " + result
	return s
}

// verdict judges the story as one of three members, with a second between calls.
func (s story) verdict(t *testing.T, expected ...event) error {
	var calls []call
	for i, l := range s {
		parsed, err := parseTrace(l.member, fmt.Sprintf("7 %d.0 %s\n", i+1, l.text))
		require.NoError(t, err)
		calls = append(calls, parsed...)
	}
	return replay(3, calls).verdict(expected...)
}

func creating(path string) string {
	return fmt.Sprintf("openat(AT_FDCWD</>, %q, O_RDWR|O_CREAT|O_TRUNC, 0640) = 3<%s> <0.0>", path, path)
}

func writing(path string, data []byte) string {
	return fmt.Sprintf("pwrite64(3<%s>, %q, %d, 0) = %[3]d <0.0>", path, data, len(data))
}

func syncing(path string) string { return fmt.Sprintf("fdatasync(3<%s>) = 0 <0.0>", path) }

func sending(socket int, data []byte) string {
	return fmt.Sprintf("write(4<socket:[%d]>, %q, %d) = %[3]d <0.0>", socket, data, len(data))
}

// telling writes a hello and a message, on a socket of their own.
func telling(socket int, peer uint64, body zab.Body) string {
	hello := make([]byte, helloSize)
	copy(hello, helloMagic)
	binary.BigEndian.PutUint64(hello[helloToAt:], peer)
	payload := zab.NewCodec().Append(nil, zab.Message{Body: body})
	return sending(socket, slices.Concat(hello, binary.BigEndian.AppendUint64(nil, uint64(len(payload))<<32), payload))
}

func epochsRecord(accepted, current uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(make([]byte, 24), accepted), current)
}

func segmentWith(z, prev zab.Zxid, data []byte) []byte {
	frame := append(binary.BigEndian.AppendUint32([]byte("any header\x02sum."), uint32(17+len(data))), 2)
	frame = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(frame, uint64(z)), uint64(prev))
	return slices.Concat(frame, []byte{0}, data, []byte("any other frame"))
}

const (
	firstZxid    zab.Zxid = 1<<32 | 1
	oldSegment            = "/d/log.0000000000000000"
	newSegment            = "/d/log.0000000100000001"
	snapshotFile          = "/d/snapshot.0000000100000001"
)

// soundStory has member 1 lead member 2 through one entry, and then retire its segment.
func soundStory() story {
	session := wire.ConnectResponse{Session: 1, Password: [16]byte([]byte("sixteen letters."))}
	entry := segmentWith(firstZxid, 0, session.Password[:])
	storing := func(label string, member int, accepted, current uint32) story {
		return story{
			{"", member, writing("/d/epochs.a", epochsRecord(accepted, current))}, {"", member, syncing("/d/epochs.a")},
			{"", member, writing("/d/epochs.b", epochsRecord(accepted, current))}, {label, member, syncing("/d/epochs.b")},
		}
	}
	return slices.Concat(
		story{
			{"", 2, `mkdirat(AT_FDCWD</>, "/d", 0750) = 0 <0.0>`}, {"name the folder", 2, syncing("/")},
			{"", 2, creating("/d/epochs.a")}, {"", 2, creating("/d/epochs.b")}, {"name the epochs", 2, syncing("/d")},
		},
		storing("D1", 1, 1, 0), story{{"", 1, telling(1, 2, zab.LeaderInfo{Epoch: 1})}},
		storing("D4", 2, 1, 0), story{{"", 2, telling(2, 1, zab.AckEpoch{})}},
		storing("D2", 1, 1, 1), story{{"", 1, telling(3, 2, zab.NewLeader{Epoch: 1})}},
		story{{"", 2, creating(oldSegment)}, {"name the segment", 2, syncing("/d")}},
		story{{"write", 2, writing(oldSegment, entry)}, {"D6", 2, syncing(oldSegment)}},
		storing("D7", 2, 1, 1),
		story{
			{"", 2, telling(4, 1, zab.AckNewLeader{Epoch: 1, Last: firstZxid})},
			{"ACK", 2, telling(5, 1, zab.Ack{Last: firstZxid})},
			{"", 1, writing(oldSegment, entry)}, {"D3", 1, syncing(oldSegment)},
			{"", 1, telling(6, 2, zab.Commit{Committed: firstZxid})},
			{"", 1, sending(7, session.AppendFrame(nil))},
			{"", 1, sending(7, wire.AppendReply(nil, 1, int64(firstZxid), wire.OK, nil)[:10])},
			{"", 1, sending(7, wire.AppendReply(nil, 1, int64(firstZxid), wire.OK, nil)[10:])},
			{"", 1, sending(8, []byte("Zookeeper version: an answer to a four-letter word"))},

			{"", 1, creating(newSegment)}, {"", 1, writing(newSegment, []byte("header"))},
			{"sync the header", 1, syncing(newSegment)}, {"name the next", 1, syncing("/d")},
			{"", 1, writing(oldSegment, append(entry, "seal"...))},
			{"", 1, creating(snapshotFile + ".tmp")}, {"", 1, writing(snapshotFile+".tmp", []byte("tree"))},
			{"sync the snapshot", 1, syncing(snapshotFile + ".tmp")},
			{"", 1, fmt.Sprintf("renameat(AT_FDCWD</>, %q, AT_FDCWD</>, %q) = 0 <0.0>", snapshotFile+".tmp", snapshotFile)},
			{"name the snapshot", 1, syncing("/d")},
			{"", 1, fmt.Sprintf("unlinkat(AT_FDCWD</>, %q, 0) = 0 <0.0>", oldSegment)}, {"unname", 1, syncing("/d")},
			{"", 1, fmt.Sprintf("ftruncate(3<%s>(deleted), 1) = 0 <0.0>", oldSegment)},
			{"", 1, writing(newSegment, []byte("header and marker"))}, {"sync the marker", 1, syncing(newSegment)},
			{"", 1, "exit_group(0) = ?"},
		},
	)
}

func TestASoundTracePasses(t *testing.T) {
	require.NoError(t, soundStory().verdict(t, newFolder, leaderInfo, ackEpoch, newLeader, ackNewLeader, ack, commit,
		newSession, reply, seal, newSnapshot, purge, shrink, cleanStop))
}

func TestATraceWithoutTheEventsFails(t *testing.T) {
	require.ErrorContains(t, story{}.verdict(t, reply), "never shows a reply")
	require.ErrorContains(t, soundStory().without("ACK").verdict(t, ack), "never shows an ACK")
}

func TestEachSyncIsNeeded(t *testing.T) {
	for label, complaints := range map[string][]string{
		"name the folder":   {"ACKEPOCH leaves too soon", "an ACK leaves too soon"},
		"name the epochs":   {"ACKEPOCH leaves too soon"},
		"name the segment":  {"an ACK leaves too soon"},
		"D1":                {"LEADERINFO leaves too soon"},
		"D2":                {"NEWLEADER leaves too soon"},
		"D3":                {"a commit leaves too soon", "a new session leaves too soon", "a reply leaves too soon"},
		"D4":                {"ACKEPOCH leaves too soon"},
		"D6":                {"NEWLEADER ack leaves too soon: a power cut could still take entry 1:1", "an ACK leaves too soon", "a reply leaves too soon"},
		"D7":                {"NEWLEADER ack leaves too soon: a power cut could still take the current epoch"},
		"sync the header":   {"is sealed before"},
		"name the next":     {"is sealed before"},
		"sync the snapshot": {"before its bytes are synced"},
		"name the snapshot": {"is removed before"},
		"unname":            {"is freed before"},
		"sync the marker":   {"a clean stop leaves"},
	} {
		err := soundStory().without(label).verdict(t)
		for _, complaint := range complaints {
			require.ErrorContains(t, err, complaint, "without %s", label)
		}
	}
}

func TestASyncCountsOnlyIfItCoversTheWriteAndSucceeds(t *testing.T) {
	s := soundStory()
	retried := func(result string) story {
		return slices.Insert(s.ending("D6", result), s.at("D6")+1, s[s.at("D6")])
	}
	require.NoError(t, retried("-1 EINTR (Interrupted system call) <0.0>").verdict(t, interrupted))
	for name, unsound := range map[string]story{
		"it comes before the write":  s.moved("D6", "write"),
		"it begins inside the write": s.ending("write", "56 <1.5>"),
		"it returns after the ACK":   s.ending("D6", "0 <6.5>"),
		"it never returns":           s.ending("D6", "?"),
		"it is interrupted":          s.ending("D6", "-1 EINTR (Interrupted system call) <0.0>"),
		"it follows one that failed": retried("-1 EIO (Input/output error) (INJECTED) <0.0>"),
		"the write was short":        s.ending("write", "30 <0.0>"),
		"an entry before is missing": slices.Replace(slices.Clone(s), s.at("write"), s.at("write")+1,
			line{"", 2, writing(oldSegment, segmentWith(firstZxid, 5, nil))}),
	} {
		require.ErrorContains(t, unsound.verdict(t), "an ACK leaves too soon", name)
	}
}

func TestParseTrace(t *testing.T) {
	calls, err := parseTrace(1, `11  5.000000001 fdatasync(8</d/log> <unfinished ...>
12  5.1 write(9<socket:[3]>, "\x00), \"", 5 <unfinished ...>
11  5.2 <... fdatasync resumed>) = 0 (DELAYED) <0.200000000>
12  5.3 <... write resumed>)   = -1 EAGAIN (Resource temporarily unavailable) <0.000000002>
11  5.4 ftruncate(8</d/log (deleted)>, 12 <unfinished ...>
`)
	require.NoError(t, err)
	const ms = time.Millisecond
	require.Equal(t, []call{
		{member: 1, name: "fdatasync", began: 5000*ms + 1, returned: 5200*ms + 1, target: "/d/log", ended: true},
		{member: 1, name: "write", began: 5100 * ms, returned: 5100*ms + 2, target: "socket:[3]", strings: []string{"\x00), \""},
			number: 5, ended: true, result: -1, errno: "EAGAIN"},
		{member: 1, name: "ftruncate", began: 5400 * ms, returned: 5400 * ms, target: "/d/log", unlinked: true, number: 12},
	}, calls)

	for _, killed := range []string{") = ?", ") = ? <unavailable>", " <detached ...>", ") = -1 (errno 18446744073709551598) <0.1>", ") = 157232 <0.1>"} {
		calls, err := parseTrace(1, `1 5.0 write(9<socket:[3]>, "all", 3`+killed)
		require.NoError(t, err)
		require.Equal(t, "all", calls[0].written(), killed)
	}
	for _, unreadable := range []string{"strace: no such option", `1 5.0 write(9<socket:[3]>, "cut"..., 99) = 99 <0.1>`, "1 5.0 fsync(3</d>)"} {
		_, err := parseTrace(1, unreadable)
		require.Error(t, err, unreadable)
	}
}
