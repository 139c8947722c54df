package server_test

import (
	"io"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/server"
)

func TestALoggerThatBlocksCostsOnlyItsLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, log := io.Pipe()
		defer unread.Close()
		l, err := new(memnet.Network).Listen("127.0.0.1:0")
		require.NoError(t, err)
		s, err := server.Start(server.Config{InMemory: true, ClientListener: l, Logger: slog.New(slog.NewTextHandler(log, nil))})
		require.NoError(t, err)
		require.NoError(t, s.WaitServing(t.Context()))
		require.Zero(t, s.Status().DroppedLogLines)
		require.NoError(t, s.Close())
		require.Positive(t, s.Status().DroppedLogLines)
	})
}
