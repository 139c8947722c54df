// Package clienttest runs the client's tests through a proxy that understands frames.
//
// By default each test gets a zkd of its own inside testing/synctest, where time is exact and
// costs nothing. If ZKD_TEST_SERVER names a server, the same tests run against that one in real
// time; this is how they are checked against Apache ZooKeeper.
package clienttest

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

const (
	// ServerVariable is the environment variable that names an outside server.
	ServerVariable = "ZKD_TEST_SERVER"
	// SessionTimeout is what clients ask for, and the server must grant.
	SessionTimeout = 12 * time.Second
	// patience only bounds a hang.
	patience = 3 * time.Minute
)

// Env is one test's view of a server, under a chroot of its own.
type Env struct {
	// Ctx ends with the test, or when the test has clearly hung.
	Ctx context.Context
	// Admin is a client that no proxy disturbs.
	Admin *client.Client
	// Simulated means that the clock is synctest's.
	Simulated bool

	t    *testing.T
	addr string
	root string
	dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Run runs a test that holds for any ZooKeeper server.
func Run(t *testing.T, test func(*testing.T, *Env)) {
	t.Helper()
	addr := os.Getenv(ServerVariable)
	if addr == "" {
		Simulate(t, test)
		return
	}
	t.Parallel()
	e := &Env{t: t, addr: addr, dial: new(net.Dialer).DialContext}
	test(t, e.open())
}

// Simulate runs a test that needs the fake clock.
func Simulate(t *testing.T, test func(*testing.T, *Env)) {
	t.Helper()
	NeedsZkd(t)
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		server := zktest.Start(t, zktest.InMemoryNetwork())
		e := &Env{t: t, Simulated: true, addr: server.ConnectString(), dial: server.DialContext}
		test(t, e.open())
	})
}

// NeedsZkd keeps a test that has no use for an outside server out of a run against one.
func NeedsZkd(t *testing.T) {
	t.Helper()
	if os.Getenv(ServerVariable) != "" {
		t.Skip("does not use " + ServerVariable)
	}
}

// Context ends with the test, or when the test has clearly hung.
func Context(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func (e *Env) open() *Env {
	e.Ctx, e.root = Context(e.t), "/"+rand.Text()
	var err error
	e.Admin, err = client.Connect(e.Ctx, client.Config{Servers: e.addr + e.root, Dial: e.dial, SessionTimeout: SessionTimeout})
	require.NoError(e.t, err)
	e.t.Cleanup(e.Admin.Close)
	require.NoError(e.t, e.Admin.CreateAll(e.Ctx, "/"))
	return e
}

// Client is a client under test, with the proxy that it talks through and the events it announced.
type Client struct {
	*client.Client
	Proxy  *Proxy
	Events *Log[client.Event]
}

// Prepare returns a proxy, and the configuration of a client that would use it.
func (e *Env) Prepare() (*Proxy, client.Config) {
	p := newProxy(e)
	return p, client.Config{Servers: e.addr + e.root, Dial: p.dial, SessionTimeout: SessionTimeout}
}

// Connect opens a client behind a proxy of its own.
func (e *Env) Connect(options ...func(*client.Config)) *Client {
	e.t.Helper()
	proxy, cfg := e.Prepare()
	c := connect(e.t, cfg, options)
	c.Proxy = proxy
	return c
}

// AwaitEvent returns the first event of that type.
func (c *Client) AwaitEvent(want client.EventType) client.Event {
	c.Events.t.Helper()
	return c.Events.Await(string(want), func(e client.Event) bool { return e.Type == want })
}

// EventTypes lists the events so far.
func (c *Client) EventTypes() (types []client.EventType) {
	for _, e := range c.Events.All() {
		types = append(types, e.Type)
	}
	return types
}

// Settle lets whatever is going to happen happen, before a test asserts that something did not.
// On the fake clock that is exact. In real time it is only a round trip to the server.
func (e *Env) Settle() {
	if e.Simulated {
		synctest.Wait()
		return
	}
	assert.NoError(e.t, e.Admin.Sync(e.Ctx))
}

// Linger is Settle, but on the fake clock it also lets every timer of a session run out.
func (e *Env) Linger() {
	if e.Simulated {
		time.Sleep(2 * SessionTimeout)
	}
	e.Settle()
}

// Put creates or sets a node. Like Remove, it may be called from a proxy's hook.
func (e *Env) Put(path, data string) {
	e.t.Helper()
	exists, _, err := e.Admin.Exists(e.Ctx, path)
	if exists {
		_, err = e.Admin.Set(e.Ctx, path, []byte(data), client.AnyVersion)
	} else if err == nil {
		_, err = e.Admin.Create(e.Ctx, path, []byte(data))
	}
	assert.NoError(e.t, err)
}

// Remove deletes a subtree.
func (e *Env) Remove(path string) {
	e.t.Helper()
	assert.NoError(e.t, e.Admin.DeleteAll(e.Ctx, path))
}

// Stat returns a node's Stat, which is zero if there is no such node.
func (e *Env) Stat(path string) client.Stat {
	e.t.Helper()
	_, stat, err := e.Admin.Exists(e.Ctx, path)
	assert.NoError(e.t, err)
	return stat
}

// AwaitChildren waits until a node has n children, and returns their names.
func (e *Env) AwaitChildren(path string, n int) []string {
	e.t.Helper()
	ctx, cancel := context.WithCancel(e.Ctx)
	defer cancel()
	seen := NewLog[client.Node](e.t)
	require.NoError(e.t, e.Admin.WatchChildren(ctx, path, seen.Add))
	return seen.Await("children of "+path, func(node client.Node) bool { return node.Exists && len(node.Children) == n }).Children
}
