//go:build unix

// Package openfiles counts the files and sockets of this process.
package openfiles

import (
	"math"
	"os"
	"syscall"
)

// Limit returns how many files the process may have open.
func Limit() (most int64, ok bool) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int64(min(limit.Cur, math.MaxInt64)), err == nil
}

// Count returns how many files the process has open, and its limit.
func Count() (open, most int64, ok bool) {
	entries, err := os.ReadDir("/dev/fd")
	most, ok = Limit()
	return int64(len(entries)), most, ok && err == nil
}
