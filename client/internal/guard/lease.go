package guard

import (
	"fmt"
	"time"
)

// lease is the time until which the server cannot have expired the session.
type lease struct {
	end   time.Time // zero before the first handshake
	timer *time.Timer
}

func (l *lease) lapsed() bool { return !l.end.IsZero() && !time.Now().Before(l.end) }

func (l *lease) stop() {
	if l.timer != nil {
		l.timer.Stop()
	}
}

// Alive reports whether the session still holds. It reads the clock itself, since after a pause
// of the process no timer has fired yet.
func (s *Session) Alive() bool {
	s.mu.Lock()
	lapsed := s.lease.lapsed()
	s.mu.Unlock()
	if lapsed && s.ctx.Err() == nil {
		s.retire(fmt.Errorf("%w: no server confirmed it within its timeout", ErrSessionLost))
	}
	return s.ctx.Err() == nil
}

// renew extends the lease on the answer to a request sent at the given time. The server's clock
// for the session restarted no earlier than that. A lapsed lease is never revived.
func (s *Session) renew(sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lease.lapsed() || s.ctx.Err() != nil {
		return
	}
	s.lease.stop()
	s.lease.end = sent.Add(s.Timeout() * 5 / 6)
	s.lease.timer = time.AfterFunc(time.Until(s.lease.end), func() { s.Alive() })
}
