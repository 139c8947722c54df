package replica

import (
	"math/rand/v2"
	"time"

	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

// Config sets up a Replica. It has no defaults of its own.
type Config struct {
	// Quorum's Ensemble is drawn from Rand, and its Dynamic enables reconfig.
	Quorum quorum.Config
	// Standalone keeps /zookeeper/config empty and refuses reconfig.
	Standalone bool
	// MinVoters is the fewest voters that a reconfig may leave: 2 under
	// Apache's standaloneEnabled, otherwise 1.
	MinVoters int
	Rules     tree.Rules

	MinSessionTimeout time.Duration
	MaxSessionTimeout time.Duration
	SweepInterval     time.Duration // between sweeps for container and TTL nodes

	// CheckpointBytes is the least growth of the log that earns a snapshot. A
	// large tree waits for half as much log as its last snapshot took.
	CheckpointBytes int64

	// GraceTicks is how long an election may take before clients are turned
	// away. Until then a member that is linked to a quorum holds handshakes,
	// so that a fail-over costs a client no back-off. Read-only mode starts after it.
	GraceTicks int
	ReadOnly   bool
	// ElectionGrace is how long clients are kept through an election. Zero closes them at once.
	ElectionGrace time.Duration

	SASLUsers   map[string]string // nil turns SASL off
	RequireSASL bool

	// Now is the session clock: it times expiry and TTLs, and stamps nodes.
	Now func() time.Time
	// Rand makes session passwords, so a real server seeds it from crypto/rand.
	Rand *rand.Rand
}

// Seat tells the store who is starting.
func (c Config) Seat() *store.Seat {
	return &store.Seat{ID: c.Quorum.ID, Members: c.Quorum.Members, Standalone: c.Standalone, Dynamic: c.Quorum.Dynamic}
}
