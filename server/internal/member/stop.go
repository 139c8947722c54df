package member

import (
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/logqueue"
)

// Close stops the member, and returns once its goroutines and files are gone.
// The error is that of [Member.Err].
func (m *Member) Close() error {
	m.stop(nil, true)
	<-m.done
	return m.Err()
}

// Kill begins to stop the member as a crash would: it takes no further step, and
// stores nothing on the way out.
func (m *Member) Kill() { m.stop(nil, false) }

// Stopping reports whether the member has begun to stop. It needs neither lock.
func (m *Member) Stopping() bool { return m.ctx.Err() != nil }

// Done is closed once the member has stopped, for any reason.
func (m *Member) Done() <-chan struct{} { return m.done }

// Err returns the fault that stopped the member, if one did.
func (m *Member) Err() error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.err
}

func (m *Member) stop(cause error, graceful bool) {
	m.mu.Lock()
	m.stopLocked(cause, graceful)
	m.leave()
}

func (m *Member) stopLocked(cause error, graceful bool) {
	switch {
	case !m.stopped:
		m.stopped, m.graceful, m.err = true, graceful, cause
		m.cancel(ErrStopped)
	case m.graceful && cause != nil: // the disk failed while it finished its last write
		m.graceful, m.err = false, cause
	}
}

func (m *Member) tearDown() {
	m.ports.close()
	m.clients.AbortAll()
	if m.mesh != nil {
		m.mesh.Close()
	}
	m.workers.Wait()
	err := m.closeStore()

	m.mu.Lock()
	if m.graceful {
		m.err = err
	}
	err = m.err
	m.mu.Unlock()
	if err != nil {
		m.log.Error("stopped by a fault", "err", err)
	} else {
		m.log.Info("stopped")
	}
	logqueue.Flush(m.log)
	close(m.done)
	if m.cfg.Hooks.Changed != nil {
		m.cfg.Hooks.Changed()
	}
}

func (m *Member) closeStore() error {
	if m.store == nil {
		return nil
	}
	m.mu.RLock()
	graceful := m.graceful
	m.mu.RUnlock()
	var err error
	if graceful {
		err = m.store.Finish(m.replica.Status().Quorum.Committed)
	}
	if err = errors.Join(err, m.store.Close()); err != nil {
		return fmt.Errorf("closing the data folder: %w", err)
	}
	return nil
}
