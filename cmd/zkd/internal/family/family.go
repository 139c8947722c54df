// Package family runs a command so that no process which it starts outlives it.
package family

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"
)

// Run runs cmd until it exits or ctx ends, and then kills all that it has started. Both of its
// outputs go to w, in the order in which they were written. The error is not about how the
// command ended, which cmd.ProcessState tells.
func Run(ctx context.Context, cmd *exec.Cmd, w io.Writer) error {
	// With a pipe of package exec's making, Wait would wait for the grandchildren that share it.
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = input, input, apart()
	err = cmd.Start()
	_ = input.Close()
	if err != nil {
		return err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(w, output)
	}()

	killAll, err := adopt(cmd.Process.Pid)
	if err != nil {
		_ = cmd.Process.Kill()
	}
	stop := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait()
	stop()
	killAll()

	awaitEnd(output, copied)
	_ = output.Close()
	<-copied
	return err
}

// awaitEnd waits for the end of the output, which comes once all its writers are dead. It gives
// up on those that cannot be killed.
func awaitEnd(output *os.File, copied <-chan struct{}) {
	for range 20 {
		select {
		case <-copied:
			return
		case <-time.After(50 * time.Millisecond):
			killWriters(output)
		}
	}
}
