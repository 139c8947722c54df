package procs

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// shownLog is how much of the end of its output a process shows on failure.
const shownLog = 12 << 10

// Process is a running program, with both its outputs captured.
type Process struct {
	Stdin io.WriteCloser

	t    testing.TB
	name string
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed

	mu     sync.Mutex
	output strings.Builder
	grown  chan struct{} // closed and replaced at each write
}

// Launch starts cmd. It and its children are killed when the test ends.
func Launch(t testing.TB, name string, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, name: name, cmd: cmd, done: make(chan struct{}), grown: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = capture{p}, capture{p}
	cmd.SysProcAttr = ownGroup()
	var err error
	p.Stdin, err = cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
	}()
	t.Cleanup(func() {
		if !p.Exited() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails only if it has just ended
		}
		<-p.done
		if output := p.Output(); t.Failed() {
			t.Logf("--- output of %s ---\n%s", name, output[max(0, len(output)-shownLog):])
		}
	})
	return p
}

// Run returns the output of cmd, which must succeed.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	p := Launch(t, cmd.Args[0], cmd)
	require.NoError(t, p.Stdin.Close())
	require.NoError(t, p.Wait())
	return p.Output()
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Done is closed once the process has ended and its output is complete.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns how the process ended.
func (p *Process) Wait() error {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s still runs after %v", p.name, Patience)
	}
	return p.err
}

// Output returns all that the process has printed.
func (p *Process) Output() string {
	output, _ := p.snapshot()
	return output
}

// WaitOutput returns once the process has printed text.
func (p *Process) WaitOutput(text string) {
	p.t.Helper()
	timeout := time.After(Patience)
	for {
		exited := p.Exited()
		output, grown := p.snapshot()
		if strings.Contains(output, text) {
			return
		}
		if exited {
			p.t.Fatalf("%s ended (%v) without printing %q", p.name, p.err, text)
		}
		select {
		case <-grown:
		case <-p.done:
		case <-timeout:
			p.t.Fatalf("%s has not printed %q after %v", p.name, text, Patience)
		}
	}
}

func (p *Process) snapshot() (output string, grown <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String(), p.grown
}

type capture struct{ *Process }

func (c capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.grown)
	c.grown = make(chan struct{})
	return c.output.Write(data)
}
