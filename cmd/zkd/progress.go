package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"
)

// progressLine shows on a terminal how a long command is going, and ends the work once ctx ends.
type progressLine struct {
	ctx  context.Context
	stop func()

	mu       sync.Mutex
	terminal io.Writer
	shown    bool
	doing    string
	path     string
	bytes    int64
}

func newProgressLine(ctx context.Context, stderr io.Writer) *progressLine {
	p := &progressLine{ctx: ctx, stop: func() {}, terminal: stderr}
	if !onTerminal(stderr) {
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
	p.stop = func() {
		close(quit)
		running.Wait()
		p.erase()
	}
	return p
}

const eraseLine = "\r\x1b[K"

func (p *progressLine) show(elapsed time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.path != "" {
		p.shown = true
		fmt.Fprintf(p.terminal, "%s%s %s (%d MiB so far, %.0f s)", eraseLine, p.doing, escapeControls(filepath.Base(p.path)), p.bytes>>20, elapsed.Seconds())
	}
}

func (p *progressLine) erase() {
	if p.shown {
		p.shown = false
		fmt.Fprint(p.terminal, eraseLine)
	}
}

// above returns w, made to end the progress line if they share a screen.
func (p *progressLine) above(w io.Writer) io.Writer {
	if !onTerminal(w) {
		return w
	}
	return screenWriter{p, w}
}

type screenWriter struct {
	line *progressLine
	w    io.Writer
}

func (s screenWriter) Write(text []byte) (int, error) {
	s.line.mu.Lock()
	defer s.line.mu.Unlock()
	s.line.erase()
	if len(text) > 0 && text[len(text)-1] != '\n' {
		s.line.terminal = io.Discard // it would erase the unfinished line
	}
	return s.w.Write(text)
}

func (p *progressLine) count(path string, writing bool, bytes int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing, p.path, p.bytes = "reading", path, p.bytes+int64(bytes)
	if writing {
		p.doing = "writing"
	}
	return context.Cause(p.ctx)
}
