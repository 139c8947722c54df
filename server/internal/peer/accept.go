package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/zkd/zkd/internal/zab"
)

const (
	// maxGreeting bounds the connections that have yet to say who they are.
	maxGreeting = 256
	// maxPeers bounds the links, which strangers could otherwise add to freely.
	maxPeers = 1024
)

func (m *Mesh) admit(conn net.Conn) {
	select {
	case m.greeting <- struct{}{}:
	default:
		m.logRefusal(conn, fmt.Errorf("%d connections have not finished their handshakes", maxGreeting))
		_ = conn.Close()
		return
	}
	m.workers.Go(func() {
		defer func() { <-m.greeting }()
		if err := m.answer(newLink(conn)); err != nil {
			m.logRefusal(conn, err)
			_ = conn.Close()
		}
	})
}

// answer reads a hello, and installs the link or says why not.
func (m *Mesh) answer(l *Link) error {
	ctx, cancel := context.WithTimeout(m.ctx, m.config.Timeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { _ = l.raw.Close() })
	if err := m.secureAccept(ctx, l); err != nil {
		return err
	}
	ours := hello{From: m.config.Self, Incarnation: m.incarnation}
	theirs, err := readHello(l.conn)
	if errors.Is(err, errVersion) {
		ours.Verdict = wrongVersion
		_ = writeHello(l.conn, ours)
	}
	if err != nil {
		return err
	}
	l.peer, ours.To = theirs.From, theirs.From
	originCertified := m.config.AdmitStrangers && !m.isMember(l.peer) && m.certifiesOrigin(ctx, l)

	m.mu.Lock()
	ours.Verdict = m.judge(l, theirs, originCertified)
	if r := m.peers[l.peer]; ours.Verdict == accepted && r != nil && (r.link != nil || r.helloOut) {
		// The hello may be from a process that has died since, and must not
		// cost its successor a link.
		m.mu.Unlock()
		ours.Verdict = sayAgain
		if _, err := exchange(l.conn, ours); err != nil {
			return errCrossed
		}
		m.mu.Lock()
		ours.Verdict = m.judge(l, theirs, originCertified)
	}
	if ours.Verdict != accepted {
		m.mu.Unlock()
		_ = writeHello(l.conn, ours)
		return fmt.Errorf("id %d dialling id %d: %w", theirs.From, theirs.To, ours.Verdict.err())
	}
	defer m.mu.Unlock()
	if !keep() || ctx.Err() != nil {
		return ctx.Err()
	}
	m.remote(l.peer).abandon()
	ours.Dial = m.dials
	m.install(l, theirs, func() error { return writeHello(l.conn, ours) })
	return nil
}

func (m *Mesh) isMember(id zab.ID) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peers[id] != nil && m.peers[id].member != nil
}

func (m *Mesh) judge(l *Link, theirs hello, originCertified bool) verdict {
	r := m.peers[theirs.From]
	stranger := r == nil || r.member == nil
	switch {
	case theirs.To != m.config.Self || theirs.From == m.config.Self || theirs.From < 0:
		return wrongMember
	case stranger && !m.config.AdmitStrangers, r == nil && len(m.peers) >= maxPeers:
		return notMember
	case stranger && !originCertified, !stranger && !m.certifies(l, r.member.Host):
		return wrongCertificate
	case r == nil:
		return accepted
	case r.helloOut && m.config.Self > theirs.From,
		r.incarnation == theirs.Incarnation && theirs.Dial <= r.spentDial:
		return crossed
	}
	return accepted
}

// logRefusal is sparing, since a refused peer dials again and a health check
// connects only to hang up.
func (m *Mesh) logRefusal(conn net.Conn, err error) {
	if errors.Is(err, errCrossed) || errors.Is(err, io.EOF) || m.ctx.Err() != nil {
		return
	}
	m.mu.Lock()
	due := time.Since(m.lastRefusal) > 10*time.Second
	if due {
		m.lastRefusal = time.Now()
	}
	m.mu.Unlock()
	if due {
		m.config.Log.Warn("refused a connection to the peer port", "from", conn.RemoteAddr().String(), "err", err)
	}
}
