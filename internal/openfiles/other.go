//go:build !unix

package openfiles

// Limit is known only on Unix.
func Limit() (most int64, ok bool) { return 0, false }

// Count is known only on Unix.
func Count() (open, most int64, ok bool) { return 0, 0, false }
