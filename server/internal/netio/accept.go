package netio

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"
)

// Accept hands each connection of l to serve, until l is closed or ctx ends.
// Other errors, such as running out of descriptors, pass when connections
// close, so it logs the first of each run and keeps trying.
func Accept(ctx context.Context, l net.Listener, log *slog.Logger, serve func(net.Conn)) {
	var pause time.Duration
	for {
		conn, err := l.Accept()
		if err == nil {
			pause = 0
			serve(conn)
			continue
		}
		if errors.Is(err, net.ErrClosed) || ctx.Err() != nil {
			return
		}
		if pause == 0 {
			log.Error("cannot accept connections; still trying", "addr", l.Addr().String(), "err", err)
		}
		pause = min(max(2*pause, 5*time.Millisecond), time.Second)
		if !Sleep(ctx, pause) {
			return
		}
	}
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
