// Package web runs the binary's HTTP servers.
package web

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Serve serves in the background. stop ends the requests that are under way too.
func Serve(listener net.Listener, handler http.Handler, log *slog.Logger) (stop func()) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("stopped serving HTTP", "address", listener.Addr(), "err", err)
		}
	}()
	return func() { _ = server.Close() }
}
