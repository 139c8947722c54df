//go:build compat

// Package compat runs stock clients against zkd. With -apache, the programs
// here run against Apache ZooKeeper instead, which shows that they ask nothing else.
package compat

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

var againstApache = flag.Bool("apache", false, "run the stock clients against Apache ZooKeeper")

// superFlag makes super:test the super user.
const superFlag = "-Dzookeeper.DigestAuthenticationProvider.superDigest=super:D/InIHSb7yEEbrWz8b9l71RjZJU="

func newEnsemble(t *testing.T, opts procs.Options) *procs.Ensemble {
	t.Helper()
	if *againstApache {
		opts.Program = procs.Apache
	}
	return procs.New(t, opts)
}

func startEnsemble(t *testing.T, opts procs.Options) *procs.Ensemble {
	t.Helper()
	e := newEnsemble(t, opts)
	e.Start()
	return e
}

func kazoo(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	procs.Require(t, "/usr/lib/python3/dist-packages/kazoo", "python3-kazoo")
	python := procs.Require(t, "/usr/bin/python3", "python3")
	return exec.Command(python, append([]string{"-u", "-B", filepath.Join("testdata", script)}, args...)...)
}

func curator(t *testing.T, source string, args ...string) *exec.Cmd {
	t.Helper()
	procs.Require(t, "javac", "default-jdk-headless")
	var jars []string
	for _, name := range []string{"curator-recipes", "curator-framework", "curator-client", "guava"} {
		jars = append(jars, procs.Require(t, "/usr/share/java/"+name+".jar", "libcurator-recipes-java"))
	}
	flags := []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", procs.ClassPath(t, jars...), filepath.Join("testdata", source)}
	return procs.Java(t, append(flags, args...)...)
}

// acrossLeaderKill runs a program that stops halfway for the leader to be killed.
func acrossLeaderKill(t *testing.T, command func(connectString string) *exec.Cmd) {
	t.Helper()
	e := startEnsemble(t, procs.Options{Voters: 3})
	program := procs.Launch(t, "the client", command(e.ConnectString()))
	program.WaitOutput("kill the leader\n")
	e.Leader().Kill()
	e.Leader()
	e.WaitServing()
	_, err := fmt.Fprintln(program.Stdin)
	require.NoError(t, err)
	require.NoError(t, program.Wait())
	require.Contains(t, program.Output(), "passed\n")
}

func TestCurator(t *testing.T) {
	t.Parallel()
	acrossLeaderKill(t, func(connectString string) *exec.Cmd { return curator(t, "Recipes.java", connectString) })
}

func TestKazoo(t *testing.T) {
	t.Parallel()
	acrossLeaderKill(t, func(connectString string) *exec.Cmd { return kazoo(t, "recipes.py", connectString) })
}

func TestCClient(t *testing.T) {
	t.Parallel()
	procs.Require(t, "/usr/include/zookeeper/zookeeper.h", "libzookeeper-mt-dev")
	program := filepath.Join(t.TempDir(), "client")
	procs.Run(t, exec.Command(procs.Require(t, "gcc", "gcc"), "-Wall", "-Werror", "-DTHREADED", "-pthread", "-o", program, "testdata/client.c", "-lzookeeper_mt"))
	acrossLeaderKill(t, func(connectString string) *exec.Cmd { return exec.Command(program, connectString) })
}
