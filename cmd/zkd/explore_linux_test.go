package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNoProcessOutlivesARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args   string
		signal os.Signal
		status int
		want   string
	}{
		"exit":         {args: "spawn talking exit", want: "1 passed"},
		"exit, silent": {args: "spawn silent exit", want: "1 passed"},
		"exit, daemon": {args: "spawn daemon exit", want: "1 passed"},
		"timeout":      {args: "spawn silent stay", status: 1, want: "the run was still going after 300ms\n    killed, after no output"},
		"Ctrl-C":       {args: "spawn daemon stay", signal: syscall.SIGINT, status: 2, want: "zkd: the search was interrupted"},
		"SIGTERM":      {args: "spawn silent stay", signal: syscall.SIGTERM, status: 2, want: "zkd: the search was interrupted"},
		"SIGKILL":      {args: "spawn silent stay", signal: syscall.SIGKILL, status: -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := time.Hour
			if name == "timeout" {
				timeout = 300 * time.Millisecond
			}
			zkd := exec.CommandContext(t.Context(), os.Args[0], append(
				[]string{"explore", "--replay=none", fmt.Sprint("--timeout=", timeout), os.Args[0]}, strings.Fields(c.args)...)...)
			var out bytes.Buffer
			zkd.Stdout, zkd.Stderr = &out, &out
			alive, theirs := pipe(t)
			untilEnd, _ := pipe(t)
			zkd.ExtraFiles = []*os.File{theirs, untilEnd}
			require.NoError(t, zkd.Start())
			require.NoError(t, theirs.Close())
			require.NoError(t, alive.SetReadDeadline(time.Now().Add(time.Minute)))
			if c.signal != nil {
				_, err := bufio.NewReader(alive).ReadString('\n')
				require.NoError(t, err)
				require.NoError(t, zkd.Process.Signal(c.signal))
			}

			_, err := io.ReadAll(alive)
			require.NoError(t, err, "a process lives on")
			_ = zkd.Wait()
			require.Equal(t, c.status, zkd.ProcessState.ExitCode(), out.String())
			require.Contains(t, out.String(), c.want)
		})
	}
}

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}
