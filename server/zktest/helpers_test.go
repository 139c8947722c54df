package zktest_test

import (
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestMain(m *testing.M) {
	// go-zookeeper's Close does not wait for its goroutines.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/go-zookeeper/zk.(*Conn).loop"))
}

// session is a connection, and what its handshake gave it.
type session struct {
	*wiretest.Conn
	wire.ConnectResponse
	t testing.TB
}

func socket(t testing.TB, e *zktest.Ensemble, id int) net.Conn {
	t.Helper()
	conn, err := e.Dial("tcp", e.Addr(id), time.Minute)
	require.NoError(t, err)
	return conn
}

func dial(t testing.TB, e *zktest.Ensemble, id int) *session {
	t.Helper()
	return &session{Conn: wiretest.Wrap(t, socket(t, e, id)), t: t}
}

const sessionTimeout = time.Hour

func open(t testing.TB, e *zktest.Ensemble, id int) *session {
	t.Helper()
	s := dial(t, e, id)
	require.True(t, s.handshake(wire.ConnectRequest{}))
	return s
}

// resume returns the same session on a new connection. Its Session is zero if it has expired.
func (s *session) resume(e *zktest.Ensemble, id int) (next *session, answered bool) {
	next = dial(s.t, e, id)
	return next, next.handshake(wire.ConnectRequest{Session: s.Session, Password: s.Password[:]})
}

func (s *session) handshake(hello wire.ConnectRequest) (answered bool) {
	hello.TimeoutMs = int32(sessionTimeout.Milliseconds())
	s.ConnectResponse, answered = s.Handshake(hello)
	return answered
}

func (s *session) create(path string, mode wire.CreateMode) {
	s.t.Helper()
	s.Expect(wire.OK, wiretest.Create(path, "", mode))
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// trio starts three members, of which the first leads.
func trio(t testing.TB, opts ...zktest.Option) *zktest.Ensemble {
	t.Helper()
	e := zktest.Start(t, append(opts, zktest.Members(3))...)
	e.Elect(1)
	return e
}

// bubble runs a test on a fake clock, where idle can prove that nothing happens.
func bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	synctest.Test(t, test)
}

// idle lets a second pass in a bubble: enough for all that can happen, and less than any timeout.
func idle() {
	time.Sleep(time.Second)
	synctest.Wait()
}

// spy is a test whose failure is only noted.
type spy struct {
	testing.TB
	output   strings.Builder
	failed   bool
	cleanups []func()
}

func (s *spy) Failed() bool                    { return s.failed }
func (s *spy) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }
func (s *spy) Logf(format string, args ...any) { fmt.Fprintf(&s.output, format+"\n", args...) }

func (s *spy) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf("FAIL: "+format, args...)
}

func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func outputOf(t *testing.T, test func(testing.TB)) string {
	s := &spy{TB: t}
	var run sync.WaitGroup
	run.Go(func() { test(s) })
	run.Wait()
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	return s.output.String()
}

// openAs opens a session as a named client.
func openAs(t testing.TB, e *zktest.Ensemble, name string) *session {
	t.Helper()
	s := dialAs(t, e, name)
	require.True(t, s.handshake(wire.ConnectRequest{}))
	return s
}

func dialAs(t testing.TB, e *zktest.Ensemble, name string) *session {
	t.Helper()
	conn, err := e.Dial("tcp", e.Client(name).Addrs()[0], time.Minute)
	require.NoError(t, err)
	return &session{Conn: wiretest.Wrap(t, conn), t: t}
}
