package quorum

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/zkd/zkd/internal/zab"
)

// Config sets up a Node. A zero limit takes its default.
type Config struct {
	ID      ID
	Members []Member // an ensemble of one lists just itself

	// Dynamic allows changes of membership. Once a dynamic membership is
	// logged it outranks Members.
	Dynamic bool
	// MembersOnly keeps a leader from syncing any server that no membership in
	// force names. Otherwise a joiner may catch up before it is added.
	MembersOnly bool
	// Override puts Members in force even over a dynamic membership. It is safe only while no
	// other quorum of the logged membership runs.
	Override bool
	// AskEveryVoter makes a blank disk suspect: the member founds an ensemble only
	// after hearing from every voter, and under Dynamic never as the sole one.
	AskEveryVoter bool
	// Ensemble is a random number other than zero. It becomes the ensemble's
	// id if this member is its first leader. Only [Config.Validate] checks it.
	Ensemble uint64
	// Origin is a digest, other than zero, of a history that came from a backup.
	// An ensemble founded on it has it in its id, and a member whose epochs are
	// Provisional joins no other.
	Origin uint32
	// Pledge says that the application keeps some rule of its own whenever it leads, which
	// members of an older release may not. [Serve].PledgedSince says how far back that holds.
	Pledge bool

	HeartbeatTicks int // between heartbeats; default 2
	SilenceTicks   int // before a silent link or a stuck disk is given up; default 20
	SyncTicks      int // before a discovery or sync that makes no progress is given up; default 100

	// FlightBytes is how much may be proposed and not yet committed before
	// [Node.HasRoom] reports false; default 8 MiB.
	FlightBytes int

	// WindowBytes is how much committed history stays in memory to serve a
	// DIFF from; default 32 MiB. A follower further behind gets a SNAP.
	WindowBytes int
	// MaxCounter is the last counter that an epoch may use; default 2³²-1.
	MaxCounter uint32
}

func (c Config) withDefaults() Config {
	c.Members = zab.SortedByID(c.Members)
	c.HeartbeatTicks = cmp.Or(c.HeartbeatTicks, 2)
	c.SilenceTicks = cmp.Or(c.SilenceTicks, 20)
	c.SyncTicks = cmp.Or(c.SyncTicks, 100)
	c.FlightBytes = cmp.Or(c.FlightBytes, 8<<20)
	c.WindowBytes = cmp.Or(c.WindowBytes, zab.WindowBytes)
	c.MaxCounter = cmp.Or(c.MaxCounter, math.MaxUint32)
	return c
}

// Validate reports a setting under which a Node would be unsafe, or could never serve.
// Call it before [New], which refuses only Members that are empty or list an ID twice.
func (c Config) Validate() error {
	c = c.withDefaults()
	switch {
	case c.ID == Nobody:
		return errors.New("the ID is Nobody")
	case c.Ensemble == 0:
		return errors.New("Config.Ensemble is zero: without a random id, another ensemble's history would pass for this one's")
	case min(c.HeartbeatTicks, c.SilenceTicks, c.SyncTicks, c.FlightBytes, c.WindowBytes) < 0:
		return errors.New("HeartbeatTicks, SilenceTicks, SyncTicks, FlightBytes and WindowBytes must not be negative")
	case c.HeartbeatTicks > c.SilenceTicks:
		return fmt.Errorf("HeartbeatTicks (%d) is above SilenceTicks (%d), so idle links would be dropped", c.HeartbeatTicks, c.SilenceTicks)
	}
	return checkElectable(c.Members)
}

// checkElectable refuses sorted members among whom no leader could be elected.
func checkElectable(members []Member) error {
	if err := checkDistinct(members); err != nil {
		return err
	}
	m := Membership{Members: members}
	if _, listed := m.Find(Nobody); listed {
		return errors.New("a member's ID is Nobody")
	}
	if len(m.Voters()) == 0 {
		return errors.New("every member is an observer")
	}
	return nil
}

func checkDistinct(sorted []Member) error {
	if len(sorted) == 0 {
		return errors.New("the membership is empty")
	}
	for i, m := range sorted[1:] {
		if m.ID == sorted[i].ID { // it would count twice
			return fmt.Errorf("member %d is listed twice", m.ID)
		}
	}
	return nil
}

// Stored is what a member found on its disk, all of it durable. The
// application starts from the snapshot.
type Stored struct {
	Epochs     Epochs  // as last stored
	Snapshot   Zxid    // where the application starts; zero if it has no snapshot
	Membership []byte  // what [Node.SnapshotHeader] gave for that snapshot
	Entries    []Entry // all that follow the snapshot
	Marker     Zxid    // the highest stored commit point: see [Append]
	// Initialized is an operator's consent to a loss: the configured members may go on without
	// those of a logged membership that is not dynamic, and without what only they hold.
	Initialized bool
}
