package procs

import (
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
)

// The kernel picks ports above this range, and go-zookeeper's tests below it.
const firstPort, portCount = 20000, 12000

// Port reserves a TCP port on 127.0.0.1 until the test ends, however often a
// server on it restarts.
func Port(t testing.TB) int {
	t.Helper()
	return Ports(t, 1)
}

// Ports reserves n consecutive ports, and returns the first.
func Ports(t testing.TB, n int) int {
	t.Helper()
	for range 1000 {
		first, got := firstPort+rand.IntN(portCount-n), 0
		for got < n && reserve(t, first+got) {
			got++
		}
		if got == n {
			return first
		}
	}
	t.Fatalf("found no %d free ports from %d on", n, firstPort)
	return 0
}

// reserve holds the UDP port of the same number, as a lock that all test
// binaries respect and that none can leave behind.
func reserve(t testing.TB, port int) bool {
	lock, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return false
	}
	t.Cleanup(func() { lock.Close() })
	return bindable(port)
}

// bindable does not listen: a child forked just then would hold a listener,
// and the port with it, until its exec.
func bindable(port int) bool {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	return syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) == nil
}

// HoldClosed makes a port on 127.0.0.1 refuse connections until the test ends.
func HoldClosed(t testing.TB, port int) {
	t.Helper()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
		t.Cleanup(func() { syscall.Close(fd) })
		err = syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
	}
	if err != nil {
		t.Fatalf("holding port %d: %v", port, err)
	}
}
