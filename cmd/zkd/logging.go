package main

import (
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/internal/logqueue"
)

// logOptions are the flags of the commands that run servers.
type logOptions struct {
	level logLevel
	json  bool
}

func (o *logOptions) register(cmd *cobra.Command) {
	cmd.Flags().Var(&o.level, "log-level", "least level to log: debug, info, warn or error")
	cmd.Flags().BoolVar(&o.json, "log-json", false, "log JSON objects in place of text")
}

// logger returns a log that cannot hold up or end a server, whatever becomes of the reader of
// standard error. It is to be flushed before the command returns.
func (o *logOptions) logger(cmd *cobra.Command) *slog.Logger {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a write to a closed pipe only fails
	options := &slog.HandlerOptions{Level: o.level.Level}
	var handler slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), options)
	if o.json {
		handler = slog.NewJSONHandler(cmd.ErrOrStderr(), options)
	}
	return logqueue.Wrap(slog.New(handler))
}

type logLevel struct{ slog.Level }

func (*logLevel) Type() string { return "level" }

func (l *logLevel) Set(name string) error {
	if l.UnmarshalText([]byte(name)) != nil {
		return errors.New("expected debug, info, warn or error")
	}
	return nil
}
