package member

import (
	"context"
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/replica"
)

// stepPatience bounds each step of a handover. Either takes milliseconds unless something is wrong,
// and then the others are better off with an ordinary election.
const stepPatience = time.Second

// Drain is the first half of a planned stop. It closes the client ports, answers every request
// that was taken, and hands the leadership over. It reports false if ctx ended before that was done.
func (m *Member) Drain(ctx context.Context) bool {
	m.Adjust((*replica.Replica).Drain)
	m.ports.closeToClients()
	// A leader serves its own clients first. Only if it can keep them may a slow one be left for later.
	if m.cfg.Replica.ElectionGrace > 0 {
		m.awaitBriefly(ctx, m.replica.Drained)
	} else if !m.await(ctx, m.replica.Drained) {
		return false
	}
	successor := zab.Nobody
	m.Adjust(func(r *replica.Replica) { successor = r.HandOver() })
	if successor != zab.Nobody {
		m.log.Info("handing the leadership over", "successor", successor)
		// It stays for the election, which may need its vote.
		m.awaitBriefly(ctx, func() bool {
			status := m.replica.Status()
			return status.Serving && status.Quorum.Role != zab.Leading || !status.Quorum.Connected
		})
	}
	return m.await(ctx, m.replica.Drained)
}

func (m *Member) awaitBriefly(ctx context.Context, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, stepPatience)
	defer cancel()
	m.await(ctx, done)
}

// await asks done under the lock until it holds or the member stops. It reports false if ctx ends first.
func (m *Member) await(ctx context.Context, done func() bool) bool {
	defer context.AfterFunc(ctx, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.changed.Broadcast()
	})()
	m.mu.Lock()
	defer m.mu.Unlock()
	for !m.stopped && !done() {
		if ctx.Err() != nil {
			return false
		}
		m.changed.Wait()
	}
	return true
}
