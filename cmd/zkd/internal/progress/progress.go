// Package progress shows how a long command is going.
package progress

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
)

// Line shows on a terminal how a long command is going, and ends the work once ctx ends.
type Line struct {
	ctx context.Context
	// Stop erases the line for good.
	Stop func()

	mu     sync.Mutex
	screen io.Writer
	shown  bool
	doing  string
	path   string
	bytes  int64
	status string    // shown if no file is being counted
	logged time.Time // when a status last went to what is no terminal
}

// Start returns a line that is drawn if stderr is a terminal.
func Start(ctx context.Context, stderr io.Writer) *Line {
	p := &Line{ctx: ctx, Stop: func() {}, screen: stderr, logged: time.Now()}
	if !terminal.Is(stderr) {
		return p
	}
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker, start := time.NewTicker(300*time.Millisecond), time.Now()
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				p.show(time.Since(start))
			case <-quit:
				return
			}
		}
	})
	p.Stop = func() {
		close(quit)
		running.Wait()
		p.erase()
	}
	return p
}

const eraseLine = "\r\x1b[K"

func (p *Line) show(elapsed time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.path != "" {
		p.shown = true
		fmt.Fprintf(p.screen, "%s%s %s (%d MiB so far, %.0f s)", eraseLine, p.doing, terminal.Escape(filepath.Base(p.path)), p.bytes>>20, elapsed.Seconds())
	} else if p.status != "" {
		p.shown = true
		fmt.Fprintf(p.screen, "%s%s (%.0f s)", eraseLine, p.status, elapsed.Seconds())
	}
}

func (p *Line) erase() {
	if p.shown {
		p.shown = false
		fmt.Fprint(p.screen, eraseLine)
	}
}

// Above returns w, made to end the progress line if they share a screen.
func (p *Line) Above(w io.Writer) io.Writer {
	if !terminal.Is(w) {
		return w
	}
	return screenWriter{p, w}
}

type screenWriter struct {
	line *Line
	w    io.Writer
}

func (s screenWriter) Write(text []byte) (int, error) {
	s.line.mu.Lock()
	defer s.line.mu.Unlock()
	s.line.erase()
	if len(text) > 0 && text[len(text)-1] != '\n' {
		s.line.screen = io.Discard // it would erase the unfinished line
	}
	return s.w.Write(text)
}

// Count adds bytes that were read or written. Its error ends the work.
func (p *Line) Count(path string, writing bool, bytes int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing, p.path, p.bytes = "reading", path, p.bytes+int64(bytes)
	if writing {
		p.doing = "writing"
	}
	return context.Cause(p.ctx)
}

// logInterval keeps a log short, and still shows that the command is alive.
const logInterval = 15 * time.Second

// Set says how far the work has come. What is no terminal gets that as a line, now and then.
func (p *Line) Set(status string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = status
	if time.Since(p.logged) >= logInterval && !terminal.Is(p.screen) {
		p.logged = time.Now()
		fmt.Fprintln(p.screen, status)
	}
}
