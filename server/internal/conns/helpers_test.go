package conns_test

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

// bubbled is a server on a fake clock, where synctest.Wait shows that it has done all that it will.
type bubbled struct {
	*server.Server
	t       *testing.T
	network *memnet.Network
}

func startBubbled(t *testing.T, network *memnet.Network, c server.Config) bubbled {
	t.Helper()
	var err error
	c.ClientListener, err = network.Listen("127.0.0.1:0")
	require.NoError(t, err)
	c.InMemory, c.Logger = true, cmp.Or(c.Logger, slog.New(slog.NewTextHandler(t.Output(), nil)))
	s, err := server.Start(c)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return bubbled{s, t, network}
}

func (s bubbled) serving() bubbled {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	require.NoError(s.t, s.WaitServing(ctx))
	return s
}

func inBubble(t *testing.T, c server.Config, test func(*testing.T, bubbled)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, startBubbled(t, &memnet.Network{}, c).serving())
	})
}

func (s bubbled) dial() *wiretest.Conn {
	s.t.Helper()
	conn, err := s.network.DialContext(s.t.Context(), "tcp", s.ClientAddr().String())
	require.NoError(s.t, err)
	return wiretest.Wrap(s.t, conn)
}

func (s bubbled) settled() server.Status {
	synctest.Wait()
	return s.Status()
}

func (s bubbled) open() *wiretest.Conn {
	s.t.Helper()
	c := s.dial()
	require.True(s.t, tryOpen(c))
	return c
}

// flood writes in the background, for as long as the server reads.
func flood(c *wiretest.Conn, frame []byte, times int) { go c.Write(bytes.Repeat(frame, times)) }

func request(q wire.Part) []byte { return wire.AppendRequest(nil, 1, q.Op, q.Body.Append(nil)) }

func setRoot(size int) wire.Part {
	return wiretest.SetData("/", strings.Repeat("\x00", size), wire.AnyVersion)
}

func tryOpen(c *wiretest.Conn) bool {
	_, answered := c.Handshake(wire.ConnectRequest{TimeoutMs: 40_000})
	return answered
}
