//go:build unix

package node

import (
	"math"
	"os"
	"syscall"
)

// descriptorLimit returns how many files the process may have open.
func descriptorLimit() (most int64, ok bool) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int64(min(limit.Cur, math.MaxInt64)), err == nil
}

// descriptors returns how many files the process has open, and its limit.
func descriptors() (open, most int64, ok bool) {
	entries, err := os.ReadDir("/dev/fd")
	most, ok = descriptorLimit()
	return int64(len(entries)), most, ok && err == nil
}
