//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
)

// programs are what the test binary does in place of its tests, if its first argument names one.
var programs = map[string]func() error{
	"explore": func() error { main(); return nil },
	"idle":    func() error { return nil },
	"broken":  func() error { return errors.New("no settings\x1b]0;title\a") },
	"submit":  submit,
	"spawn":   spawn,
	"stay":    stay,
}

var errGaveUp = errors.New("gave up")

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && programs[os.Args[1]] != nil {
		switch err := programs[os.Args[1]](); {
		case errors.Is(err, errGaveUp):
			os.Exit(77)
		case err != nil:
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// Or else each of the programs would wait a second at its end.
	if err := os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	m.Run()
}

// submit adds one job. Its argument says what it does about an error.
func submit() error {
	response, err := http.Post(os.Getenv("ZKD_CONTROL")+"/v1/tree", "application/json", strings.NewReader(`{"nodes": [{"path": "/jobs"}]}`))
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	conn, _, err := zk.Connect(strings.Split(os.Getenv("ZKD_SERVER"), ","), time.Minute, zk.WithLogInfo(false))
	if err != nil {
		return err
	}
	defer conn.Close()
	onError, flags := os.Args[2], int32(zk.FlagSequence)
	if onError == "retry-by-name" {
		flags = 0
	}
	for {
		_, err := conn.Create("/jobs/job", nil, flags, zk.WorldACL(zk.PermAll))
		switch {
		case err == nil || errors.Is(err, zk.ErrNodeExists):
			return expectOneJob(conn)
		case !errors.Is(err, zk.ErrConnectionClosed) && !errors.Is(err, zk.ErrNoServer) || onError == "fail":
			return err
		case onError == "give-up":
			return errGaveUp
		}
	}
}

func expectOneJob(conn *zk.Conn) error {
	jobs, _, err := conn.Children("/jobs")
	if err != nil {
		return expectOneJob(conn)
	}
	if len(jobs) != 1 {
		return fmt.Errorf("%d jobs\x1b[2J\u009b", len(jobs))
	}
	return nil
}

// Every descendant of the zkd under test inherits two pipes. The first ends when the last of
// them has died. The second ends with the test, so that even a failure leaves nobody behind.
const aliveFD, testFD = 3, 4

// spawn starts a child that stays, in the place and with the outputs that its arguments say.
func spawn() error {
	child := exec.Command(os.Args[0], "stay")
	if os.Args[2] != "silent" {
		child.Stdout = os.Stdout
	}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: os.Args[2] == "daemon"}
	if err := child.Start(); err != nil {
		return err
	}
	if _, err := syscall.Write(aliveFD, []byte("started\n")); err != nil || os.Args[3] == "exit" {
		return err
	}
	return stay()
}

func stay() error {
	_, err := io.Copy(io.Discard, os.NewFile(testFD, "test"))
	return err
}
