//go:build unix

package family

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// apart gives a process its own group, and takes the terminal from it: Ctrl-C is for us alone.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// adopt returns a function that kills the group which pid leads, even if it also returns an error.
//
// We may be killed first, or lose our terminal. So a shell waits for its input to close, which
// the end of this process brings about, and kills the group in our place.
func adopt(pid int) (killAll func(), err error) {
	killGroup := func() { _ = syscall.Kill(-pid, syscall.SIGKILL) } // fails if nobody is left
	keeper := exec.Command("/bin/sh", "-c", `read line; kill -s KILL -- "-$0"`, strconv.Itoa(pid))
	keeper.SysProcAttr = apart()
	if _, err = keeper.StdinPipe(); err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return killGroup, err
	}
	return func() {
		killGroup()
		_ = keeper.Process.Kill()
		_ = keeper.Wait()
	}, nil
}

// killWriters kills the processes whose standard output or error is the pipe. They have left the
// group, as those under setsid or timeout do. Only Linux tells who they are.
func killWriters(pipe *os.File) {
	info, err := pipe.Stat()
	if err != nil {
		return
	}
	name := fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
	outputs, _ := filepath.Glob("/proc/[0-9]*/fd/[12]")
	for _, path := range outputs {
		var pid int
		if target, _ := os.Readlink(path); target == name {
			if _, err := fmt.Sscanf(path, "/proc/%d/", &pid); err == nil {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}
