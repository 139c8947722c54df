package conns

// Shrink divides the limits that connections share, before there is any connection.
func (s *Set) Shrink(by int64) {
	m := &s.memory
	m.requests.limit /= by
	m.stalled.limit /= by
	m.replies.limit /= by
	m.unsentLimit /= by
}

// Held returns what counts against each of them.
func (s *Set) Held() (requests, replies, unsent int64) {
	m := &s.memory
	return m.requests.held.Load() + m.stalled.held.Load(), m.replies.held.Load(), m.unsent.Load()
}
