//go:build !windows

// Package parent notices the end of the process that started this one.
package parent

import (
	"os"
	"time"
)

// AfterExit calls f once this process has been handed to another parent.
// Linux's signal for that would not do: it comes when the parent's thread ends.
func AfterExit(f func()) error {
	parent := os.Getppid()
	go func() {
		for os.Getppid() == parent {
			time.Sleep(100 * time.Millisecond)
		}
		f()
	}()
	return nil
}
