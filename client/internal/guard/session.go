// Package guard holds one go-zookeeper Conn to exactly one session.
//
// Left alone, the library opens a new session unasked, runs queued requests in it, and never
// learns of an expiry during a partition. The guard is the library's dialer and sees every
// frame, so it can keep a lease, set watch flags, and cut the library off from the network for
// good once the session is over.
package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

// The causes with which a link's or a session's context ends.
var (
	ErrConnectionLost = errors.New("connection lost")
	ErrSessionLost    = errors.New("session lost")
	ErrAuthFailed     = errors.New("credentials rejected")
)

const libraryBufferSize = 1536 << 10

// Credential is one argument to the auth request.
type Credential struct {
	Scheme string
	Secret []byte
}

// Config is shared by the successive sessions of one client. Its callbacks must not block.
type Config struct {
	Hosts         *Hosts
	Dial          func(ctx context.Context, network, address string) (net.Conn, error)
	TLS           *tls.Config
	Timeout       time.Duration
	Credentials   []Credential
	AllowReadOnly bool
	MaxRequest    int
	MaxReply      int
	Log           *slog.Logger

	// Watched reports whether a read of the node, or of its children, should set a watch.
	Watched func(path string, children bool) bool
	// Fired reports a watch notification.
	Fired func(path string, data, children bool)
	// Changed says that Link or Context may have a new answer. It carries no news itself, so a
	// late call on behalf of an old session cannot mislead anyone.
	Changed func()
}

// Session is one ZooKeeper session, over however many connections it takes.
type Session struct {
	cfg    *Config
	ctx    context.Context
	cancel context.CancelCauseFunc
	conn   *zk.Conn
	terms  atomic.Pointer[terms]

	greeted  chan struct{} // a link finished its handshake
	sunk     chan struct{} // closed once the library has been given the sink
	done     chan struct{}
	calls    sync.WaitGroup
	sinks    sync.WaitGroup
	sinkOnce sync.Once

	mu    sync.Mutex
	link  *Link // the newest, in whatever state
	lease lease
}

// terms are what the server granted in the latest handshake.
type terms struct {
	id       int64
	timeout  time.Duration
	readOnly bool
}

// Open starts to establish a session, which ends with ctx at the latest.
func Open(ctx context.Context, cfg *Config) (*Session, error) {
	s := &Session{
		cfg:     cfg,
		greeted: make(chan struct{}, 1),
		sunk:    make(chan struct{}),
		done:    make(chan struct{}),
	}
	s.terms.Store(&terms{timeout: cfg.Timeout})
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	enlarge := func(*zk.Conn) {}
	if size := lengthSize + cfg.MaxRequest; size > libraryBufferSize {
		enlarge = zk.WithMaxConnBufferSize(size)
	}
	conn, events, err := zk.Connect([]string{placeholderHost}, cfg.Timeout,
		zk.WithHostProvider(placeholder{}),
		zk.WithDialer(s.dial),
		zk.WithEventCallback(s.onEvent),
		enlarge,
		zk.WithLogger(silent{}),
		zk.WithLogInfo(false))
	if err != nil {
		s.cancel(err)
		return nil, err
	}
	s.conn = conn
	go func() {
		defer close(s.done)
		s.keepAlive()
		s.stopLibrary(events)
	}()
	return s, nil
}

// Context ends with the session, and its cause says why.
func (s *Session) Context() context.Context { return s.ctx }

// ID is zero until the first handshake.
func (s *Session) ID() int64 { return s.terms.Load().id }

// Timeout is the negotiated session timeout, or the requested one before the first handshake.
func (s *Session) Timeout() time.Duration { return s.terms.Load().timeout }

// ReadOnly reports whether the last server reached had no quorum.
func (s *Session) ReadOnly() bool { return s.terms.Load().readOnly }

// Link returns the connection, or nil unless it is open, authenticated and has answered a probe.
func (s *Session) Link() *Link {
	if l := s.newest(); l != nil && l.ready.Load() && l.ctx.Err() == nil {
		return l
	}
	return nil
}

func (s *Session) newest() *Link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

// Go runs call on a goroutine of its own, unless the session is over. The call always returns:
// what the library has not sent when the session ends is answered with CodeNotSent.
func (s *Session) Go(call func(*zk.Conn)) bool {
	if !s.Alive() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.calls.Go(func() { call(s.conn) })
	return true
}

// Close asks the server to end the session, waits for its answer for at most grace, and returns
// once every goroutine has stopped.
func (s *Session) Close(grace time.Duration) {
	s.cancel(ErrSessionLost)
	if l := s.newest(); l != nil {
		if !l.established.Load() {
			grace = 0
		}
		timer := time.AfterFunc(grace, func() { l.hangUp(net.ErrClosed) })
		defer timer.Stop()
	}
	<-s.done
}

// retire ends the session without a word to the server.
func (s *Session) retire(cause error) {
	s.cancel(cause)
	if l := s.newest(); l != nil {
		l.hangUp(cause)
	}
	s.cfg.Changed()
}

func (s *Session) onEvent(e zk.Event) {
	if e.Type < zk.EventNodeCreated || s.ctx.Err() != nil {
		return
	}
	children := e.Type == zk.EventNodeChildrenChanged
	s.cfg.Fired(e.Path, !children, children || e.Type == zk.EventNodeDeleted)
}

// keepAlive authenticates and probes each link in turn until the session ends.
func (s *Session) keepAlive() {
	// The library repeats accepted credentials by itself, but forgets one whose reply was lost.
	pending := s.cfg.Credentials
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.greeted:
		}
		l := s.newest()
		if !l.established.Load() {
			continue
		}
		var err error
		for len(pending) > 0 && err == nil {
			if err = s.conn.AddAuth(pending[0].Scheme, pending[0].Secret); err == nil {
				pending = pending[1:]
			}
		}
		if err != nil {
			l.hangUp(fmt.Errorf("sending credentials: %w", err))
			continue
		}
		s.probe(l)
	}
}

// probe renews the lease for as long as l lasts. A follower cut off from its leader goes on
// answering reads and pings, so only a Sync will do. The first one also brings the server up to
// date before anything is read from it.
func (s *Session) probe(l *Link) {
	tick := time.NewTicker(s.Timeout() / 15)
	defer tick.Stop()
	for l.ctx.Err() == nil {
		var err error
		if s.ReadOnly() {
			if _, _, err = s.conn.Exists("/"); errors.Is(err, zk.ErrNoAuth) {
				err = nil
			}
		} else {
			_, err = s.conn.Sync("/")
		}
		if err == nil && !l.ready.Swap(true) {
			s.cfg.Hosts.Reset()
			s.cfg.Changed()
		}
		select {
		case <-l.ctx.Done():
		case <-tick.C:
		}
	}
}

// stopLibrary closes the Conn when its close request is sure of an answer, from the server or
// from the sink, because the library otherwise waits a second for one.
func (s *Session) stopLibrary(events <-chan zk.Event) {
	s.mu.Lock() // also orders the last Go before Wait
	l := s.link
	s.lease.stop()
	s.mu.Unlock()

	s.calls.Wait() // Conn.Close races with the calls that it interrupts
	if l == nil || !l.established.Load() || l.closed.Load() {
		<-s.sunk
	}
	s.conn.Close()
	if l != nil {
		l.hangUp(net.ErrClosed)
	}
	for range events { // the channel closes when the library's goroutine ends
	}
	s.sinks.Wait()
}

// silent drops the library's log, which describes the guard rather than the network.
type silent struct{}

func (silent) Printf(string, ...any) {}
