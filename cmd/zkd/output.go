package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
)

// output is where a command's results go, and in which form.
type output struct {
	json bool
	out  *bufio.Writer
}

// printResult prints value as JSON, or else the text, in which %s stands for
// anything that may have come from a user.
func printResult[T any](o *output, value T, format string, args ...any) error {
	if !o.json {
		for i, arg := range args {
			if text, ok := arg.(string); ok {
				args[i] = terminal.Escape(text)
			}
		}
		_, err := fmt.Fprintf(o.out, format, args...)
		return err
	}
	line, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(o.out, terminal.EscapeJSON(string(line)))
	}
	return err
}

// printData gives a terminal escaped lines, and anything else the exact bytes.
func (o *output) printData(data []byte, onScreen bool) (err error) {
	if !onScreen {
		_, err = o.out.Write(data)
		return err
	}
	for line := range strings.Lines(string(data)) {
		_, err = fmt.Fprintln(o.out, terminal.Escape(strings.TrimSuffix(line, "\n")))
	}
	return err
}
