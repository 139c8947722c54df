package explorer

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	keptBytes   = 1 << 20
	longestLine = 300 // in characters
)

// output keeps the end of what a command prints.
type output struct{ kept []byte }

func (o *output) Write(data []byte) (int, error) {
	o.kept = append(o.kept, data...)
	o.kept = o.kept[max(0, len(o.kept)-keptBytes):]
	return len(data), nil
}

// Some programs print colours even into a pipe.
var decoration = regexp.MustCompile(`(?m)\x1b\[[\d;]*m|\r$`)

func (o *output) text() string {
	return strings.TrimRight(decoration.ReplaceAllString(string(o.kept), ""), " \t\n")
}

// lastLines returns up to n lines, marked as a quotation.
func lastLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	if len(lines) > n {
		lines = append([]string{"…"}, lines[len(lines)-n:]...)
	}
	for i, line := range lines {
		lines[i] = "| " + shorten(line)
	}
	return strings.Join(lines, "\n")
}

func shorten(line string) string {
	if short := fmt.Sprintf("%.*s", longestLine, line); short != line {
		return short + "…"
	}
	return line
}
