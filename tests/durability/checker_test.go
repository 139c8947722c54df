package durability

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/zab"
)

// An event is an occasion on which a rule applies, or a path that a test means to take.
type event string

const (
	reply        event = "a reply"
	newSession   event = "a new session"
	leaderInfo   event = "LEADERINFO"
	ackEpoch     event = "ACKEPOCH"
	newLeader    event = "NEWLEADER"
	ackNewLeader event = "the NEWLEADER ack"
	ack          event = "an ACK"
	commit       event = "a commit"
	diffSync     event = "a DIFF"
	snapSync     event = "a SNAP"

	newFolder   event = "a new folder"
	newSnapshot event = "a new snapshot"
	seal        event = "a seal"
	purge       event = "the removal of a segment"
	shrink      event = "the freeing of a removed file"
	cleanStop   event = "a clean stop"
	interrupted event = "an interrupted sync"
)

// checker replays the calls of all members, in order of time.
type checker struct {
	disks   []*disk // of members 1 and up, who are all voters
	sockets map[string]*socket
	offers  map[attempt]uint32 // the epoch of each LEADERINFO
	told    []zab.Zxid         // what clients have seen

	now    call
	seen   map[event]int
	broken []error
}

type attempt struct {
	leader, follower int
	number           uint64
}

func replay(voters int, calls []call) *checker {
	c := &checker{sockets: map[string]*socket{}, offers: map[attempt]uint32{}, seen: map[event]int{}}
	for range voters {
		c.disks = append(c.disks, newDisk())
	}
	// A sync counts only once it has returned. All else may take effect as it begins.
	moment := func(c call) time.Duration {
		if c.isSync() {
			return c.returned
		}
		return c.began
	}
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(moment(a), moment(b)) })
	for _, c.now = range calls {
		c.step()
	}
	return c
}

// verdict reports the first few broken rules. A trace without the expected
// events fails too, since it could not have broken their rules.
func (c *checker) verdict(expected ...event) error {
	problems := slices.Clone(c.broken[:min(len(c.broken), 10)])
	for _, e := range expected {
		if c.seen[e] == 0 {
			problems = append(problems, fmt.Errorf("the trace never shows %s", e))
		}
	}
	return errors.Join(problems...)
}

func (c *checker) require(holds bool, format string, args ...any) {
	if !holds {
		c.broken = append(c.broken, fmt.Errorf("member %d at %d.%09d: %s",
			c.now.member, c.now.began/time.Second, c.now.began%time.Second, fmt.Sprintf(format, args...)))
	}
}

func (c *checker) disk() *disk { return c.disks[c.now.member-1] }

// step takes a call that its process did not outlive as done, unless it is a sync.
func (c *checker) step() {
	now, d := c.now, c.disk()
	if now.isSync() {
		c.sync()
		return
	}
	if now.errno != "" {
		return
	}
	switch now.name {
	case "mkdirat":
		c.seen[newFolder]++
		d.create(now.strings[0], now.returned)
	case "openat":
		if strings.Contains(now.flags, "O_CREAT") {
			d.create(now.strings[0], now.returned)
		}
		if strings.Contains(now.flags, "O_TRUNC") {
			d.change(now.strings[0], change{done: now.returned})
		}
	case "pwrite64":
		c.change(change{now.returned, now.number, now.written()})
	case "ftruncate":
		c.change(change{done: now.returned, offset: now.number})
	case "renameat", "renameat2":
		c.rename(now.strings[0], now.strings[1])
	case "unlinkat":
		c.remove(now.strings[0])
	case "write":
		c.send()
	case "exit_group":
		c.exit()
	}
}

func (c call) written() string {
	if c.ended {
		return c.strings[0][:c.result]
	}
	return c.strings[0]
}

func (c *checker) sync() {
	switch now := c.now; {
	case !now.ended || now.unlinked:
	case now.errno == "":
		c.disk().sync(now.target, now.began)
	case now.errno == "EINTR":
		c.seen[interrupted]++
	case now.errno == "EIO":
		c.disk().file(now.target).failed = true
	}
}

func (c *checker) change(what change) {
	d, path := c.disk(), c.now.target
	if c.now.unlinked {
		c.seen[shrink]++
		c.require(d.removed[path] == nil, "%s is freed before its removal is durable", path)
		return
	}
	// The one write to a segment that is not the newest says that the next exists.
	for _, later := range d.paths(isSegment) {
		if isSegment(path) && later > path && what.data != "" {
			c.seen[seal]++
			c.require(d.named(later) && len(d.files[later].synced) > 0, "%s is sealed before %s is durable", path, later)
		}
	}
	d.change(path, what)
}

func (c *checker) rename(from, to string) {
	if isSnapshot(to) {
		c.seen[newSnapshot]++
	}
	c.require(len(c.disk().file(from).pending) == 0, "%s gets its name before its bytes are synced", to)
	c.disk().rename(from, to, c.now.returned)
}

// remove holds a member to the writes that it had: whatever takes the file's
// place must be durable first.
func (c *checker) remove(path string) {
	if isSegment(path) {
		c.seen[purge]++
	}
	before := c.disk().history()
	c.disk().remove(path, c.now.returned)
	after := c.disk().history()
	lost := slices.ContainsFunc(c.told, func(z zab.Zxid) bool { return before.reaches(z) && !after.reaches(z) })
	c.require(!lost, "%s is removed before what replaces it is durable", path)
}

func (c *checker) exit() {
	if c.now.number != 0 {
		return
	}
	c.seen[cleanStop]++
	d := c.disk()
	for _, path := range slices.Concat(d.paths(isSegment), d.paths(isEpochs), d.paths(isSnapshot)) {
		c.require(len(d.files[path].pending) == 0 && d.named(path), "a clean stop leaves %s unsynced", path)
	}
}

func (c *checker) send() {
	name := c.now.target
	if !strings.HasPrefix(name, "socket:") {
		return
	}
	if c.sockets[name] == nil {
		c.sockets[name] = &socket{}
	}
	err := c.sockets[name].write(c.now.written(), c)
	c.require(err == nil, "it sends what the checker cannot read: %v", err)
}
