package clienttest

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/zktest"
)

// OnEnsemble runs a test on the fake clock, against three members unless options say otherwise.
func OnEnsemble(t *testing.T, test func(*testing.T, *zktest.Ensemble), options ...zktest.Option) {
	t.Helper()
	NeedsZkd(t)
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t, zktest.Start(t, append([]zktest.Option{zktest.Members(3), zktest.InMemoryNetwork()}, options...)...))
	})
}

// Attach opens a client on an ensemble, with no proxy between them.
func Attach(t *testing.T, e *zktest.Ensemble, options ...func(*client.Config)) *Client {
	t.Helper()
	return connect(t, client.Config{Servers: e.ConnectString(), Dial: e.DialContext, SessionTimeout: SessionTimeout}, options)
}

func connect(t *testing.T, cfg client.Config, options []func(*client.Config)) *Client {
	t.Helper()
	c := &Client{Events: NewLog[client.Event](t)}
	cfg.OnEvent = c.Events.Add
	for _, option := range options {
		option(&cfg)
	}
	var err error
	c.Client, err = client.Connect(Context(t), cfg)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}
