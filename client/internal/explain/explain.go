// Package explain says in an error what was being done.
package explain

import "fmt"

// Failure puts the formatted text in front of *err, unless that is nil. Defer it.
func Failure(err *error, format string, args ...any) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), *err)
	}
}
