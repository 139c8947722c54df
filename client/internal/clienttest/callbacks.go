package clienttest

import (
	"context"
	"log/slog"
	"testing"
)

// Hang returns a listener that blocks until release is called or the test ends.
func Hang[T any](t *testing.T) (listen func(T), release func()) {
	ctx, release := context.WithCancel(t.Context())
	return func(T) { <-ctx.Done() }, release
}

// Handler is a log handler that passes on each record's message.
type Handler func(message string)

// Enabled is always true.
func (Handler) Enabled(context.Context, slog.Level) bool { return true }

// Handle calls h.
func (h Handler) Handle(_ context.Context, r slog.Record) error {
	h(r.Message)
	return nil
}

// WithAttrs returns h.
func (h Handler) WithAttrs([]slog.Attr) slog.Handler { return h }

// WithGroup returns h.
func (h Handler) WithGroup(string) slog.Handler { return h }
