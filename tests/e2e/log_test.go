package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// fill writes to a pipe until it takes no more.
func fill(t *testing.T, pipe *os.File) {
	t.Helper()
	fd := int(pipe.Fd())
	require.NoError(t, syscall.SetNonblock(fd, true))
	for _, size := range []int{4096, 1} {
		var err error
		for err == nil {
			_, err = syscall.Write(fd, make([]byte, size))
		}
		require.ErrorIs(t, err, syscall.EAGAIN)
	}
	require.NoError(t, syscall.SetNonblock(fd, false))
}

func TestServeDoesNotDependOnStandardError(t *testing.T) {
	for _, state := range []string{"full", "closed"} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			r, w, err := os.Pipe()
			require.NoError(t, err)
			defer r.Close()
			defer w.Close()
			if state == "full" {
				fill(t, w)
			} else {
				require.NoError(t, r.Close())
			}
			dir, port := t.TempDir(), fmt.Sprint(procs.Port(t))
			serve := func() *exec.Cmd {
				cmd := procs.Command(t, "serve", "--data-dir", dir, "--port", port)
				cmd.Stderr = w
				require.NoError(t, cmd.Start())
				hung := time.AfterFunc(procs.Patience, func() { _ = cmd.Process.Kill() })
				t.Cleanup(func() {
					hung.Stop()
					_ = cmd.Process.Kill()
				})
				return cmd
			}
			first := serve()
			create(t, procs.Connect(t, "127.0.0.1:"+port), "/a", 0)
			require.EqualError(t, serve().Wait(), "exit status 1", "the folder is in use")
			require.NoError(t, first.Process.Signal(syscall.SIGTERM))
			require.NoError(t, first.Wait())
		})
	}
}
