package conns_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

func TestRefusalsCannotFillTheLog(t *testing.T) {
	var log strings.Builder
	warnings := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	inBubble(t, server.Config{MaxConns: 1, Logger: warnings}, func(t *testing.T, s bubbled) {
		s.open()
		for range 5 {
			s.dial().RequireClosed()
		}
		time.Sleep(time.Second)
		s.dial().RequireClosed()
		synctest.Wait()
		require.Regexp(t, `^.*\(maxCnxns\)"\n.*notLogged=4 .*\(maxCnxns\)"\n$`, log.String())
	})
}

func TestClosingTheMemberEndsEveryConnection(t *testing.T) {
	inBubble(t, server.Config{}, func(t *testing.T, s bubbled) {
		silent, established := s.dial(), s.open()
		require.Equal(t, 2, s.settled().Connections)
		began := time.Now()
		require.NoError(t, s.Close())
		silent.RequireClosed()
		established.RequireClosed()
		require.Zero(t, time.Since(began), "the stop waited for a client")
	})
}

func TestTrafficCountsFramesAndEvents(t *testing.T) {
	inBubble(t, server.Config{}, func(t *testing.T, s bubbled) {
		watcher, writer := s.open(), s.open()
		watcher.Expect(wire.OK, wiretest.Watch(wire.OpGetData, "/"))
		writer.Expect(wire.OK, setRoot(1))
		require.Equal(t, wire.XidEvent, watcher.Receive().Xid)
		status := s.settled()
		require.Equal(t, []uint64{4, 5}, []uint64{status.Received, status.Sent})
	})
}
