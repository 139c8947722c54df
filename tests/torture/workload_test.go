package torture

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

const (
	registers      = 4
	sessionTimeout = 6 * time.Second
	// Failed dials between which go-zookeeper rests for a second.
	dialsPerRound = 200
)

func registerPath(register int) string { return fmt.Sprint("/r", register) }

// workload is a set of go-zookeeper sessions that read and write registers.
type workload struct {
	t        *testing.T
	began    time.Time
	writes   atomic.Int64 // acknowledged
	stopping atomic.Bool
	conns    []*zk.Conn
	clients  sync.WaitGroup

	mu      sync.Mutex
	history []operation
}

func newWorkload(t *testing.T, e *procs.Ensemble) *workload {
	conn := e.Leader().Connect()
	defer conn.Close()
	for register := range registers {
		_, err := conn.Create(registerPath(register), nil, 0, zk.WorldACL(zk.PermAll))
		require.NoError(t, err)
	}
	w := &workload{t: t, began: time.Now()}
	t.Cleanup(w.stop)
	return w
}

// start gives each member a writer that stays with it, even on the losing side
// of a partition, and adds as many that roam. A writer there soon blocks, so
// each member also gets a client that only reads, to catch any stale answer.
func (w *workload) start(e *procs.Ensemble, seed uint64) {
	for i, m := range e.Members {
		w.addClient([]string{m.Addr}, 0, seed, true)
		w.addClient(e.Addrs(), i, seed, true)
		w.addClient([]string{m.Addr}, 0, seed, false)
	}
}

func (w *workload) addClient(addrs []string, first int, seed uint64, writes bool) {
	hosts := &eagerHosts{addrs: addrs, next: first, stopping: &w.stopping}
	conn, _, err := zk.Connect(addrs, sessionTimeout, zk.WithLogger(procs.Silent{}), zk.WithHostProvider(hosts))
	require.NoError(w.t, err)
	id := len(w.conns)
	w.conns = append(w.conns, conn)
	w.clients.Go(func() { w.run(id, conn, rand.New(rand.NewPCG(seed, uint64(id))), writes) })
}

func (w *workload) stop() {
	w.stopping.Store(true)
	for _, conn := range w.conns {
		w.clients.Go(conn.Close)
	}
	w.clients.Wait()
}

// advance returns once the ensemble has acknowledged more writes than can have been in flight.
func (w *workload) advance() {
	w.t.Helper()
	goal := w.writes.Load() + 100
	procs.Until(w.t, "writes to go on", func() bool { return w.writes.Load() >= goal })
}

func (w *workload) run(client int, conn *zk.Conn, random *rand.Rand, writes bool) {
	var lastSeen [registers]int32
	for n := 0; !w.stopping.Load(); n++ {
		op := operation{client: client, register: random.IntN(registers), call: time.Since(w.began)}
		switch kind := random.IntN(3); {
		case kind == 0 || !writes:
			op = read(conn, op)
		case kind == 1:
			op = w.write(conn, op, fmt.Sprintf("c%dn%d", client, n), anyVersion)
		default:
			op = w.write(conn, op, fmt.Sprintf("c%dn%d", client, n), lastSeen[op.register])
		}
		if op.outcome == done {
			lastSeen[op.register] = op.version
		}
		w.record(op)
	}
}

func (w *workload) record(op operation) {
	op.reply = time.Since(w.began)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, op)
}

// read is linearizable only as sync and getData in one session.
func read(conn *zk.Conn, op operation) operation {
	session, path := conn.SessionID(), registerPath(op.register)
	if _, err := conn.Sync(path); err != nil {
		return op
	}
	if data, stat, err := conn.Get(path); err == nil && session != 0 && conn.SessionID() == session {
		op.outcome, op.value, op.version = done, string(data), stat.Version
	}
	return op
}

// write leaves a receipt in the same transaction: a sequential child of the
// register, which tells afterwards whether and when the write took effect.
func (w *workload) write(conn *zk.Conn, op operation, value string, ifVersion int32) operation {
	op.isWrite, op.value, op.ifVersion = true, value, ifVersion
	path := registerPath(op.register)
	results, err := conn.Multi(
		&zk.SetDataRequest{Path: path, Data: []byte(value), Version: ifVersion},
		&zk.CreateRequest{Path: path + "/" + value + "-", Acl: zk.WorldACL(zk.PermAll), Flags: zk.FlagSequence},
	)
	switch {
	case err == nil:
		op.outcome, op.version = done, results[0].Stat.Version
		w.writes.Add(1)
	case errors.Is(err, zk.ErrBadVersion):
		op.outcome = refused
	}
	return op
}

// eagerHosts redials sooner than go-zookeeper would, so that clients are there
// in the first moments of a new leader.
type eagerHosts struct {
	addrs          []string
	next, failures int
	stopping       *atomic.Bool
}

func (*eagerHosts) Init([]string) error { return nil }
func (h *eagerHosts) Len() int          { return len(h.addrs) }
func (h *eagerHosts) Connected()        { h.failures = 0 }

func (h *eagerHosts) Next() (addr string, rest bool) {
	if h.failures > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	h.failures++
	h.next++
	// The client notices Close only when it rests.
	return h.addrs[h.next%len(h.addrs)], h.stopping.Load() || h.failures%dialsPerRound == 0
}
