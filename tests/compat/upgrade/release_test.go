//go:build compat

// Package upgrade_test runs this checkout's binary beside the first release's.
package upgrade_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

const firstRelease = "9a2c4adca492521fc27341391d43276879eb394a"

var building sync.Mutex

// releasedBinary builds the first release below bin/, unless it is there already.
func releasedBinary(t *testing.T) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	binary := filepath.Join(root, "bin", "release-"+firstRelease[:7], "zkd")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}

	git := func(args ...string) *exec.Cmd { return exec.Command("git", append([]string{"-C", root}, args...)...) }
	if git("cat-file", "-e", firstRelease).Run() != nil { // a shallow clone, or a source archive
		t.Skipf("this checkout lacks the first release, commit %s: use a full clone, or `git fetch --unshallow`", firstRelease)
	}
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	procs.Run(t, git("archive", "--output", archive, firstRelease))
	procs.Run(t, exec.Command("tar", "-C", source, "-xf", archive))
	// The rename keeps a build that was cut short from passing for the binary.
	procs.Run(t, exec.Command("go", "build", "-C", source, "-buildvcs=false", "-o", binary+".tmp", "./cmd/zkd"))
	require.NoError(t, os.Rename(binary+".tmp", binary))
	return binary
}

// release picks the binary for a command that procs has made.
type release func(*exec.Cmd) *exec.Cmd

func current(cmd *exec.Cmd) *exec.Cmd { return cmd }

func first(t *testing.T) release {
	binary := releasedBinary(t)
	return func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Path, cmd.Args[0] = binary, binary
		return cmd
	}
}
