package explorer

import (
	"regexp"
	"strings"
)

// announcements are how test runners and runtimes introduce the failure that ends a program.
// Words such as "Exception" would not do: under a fault, a client's log is full of them.
//
// A test runner comes before its runtime, since it also prints the stack traces that were logged.
var announcements = []*regexp.Regexp{
	// pytest: the first of a run of lines that begin with E.
	regexp.MustCompile(`(?m)^(?:[^E\n].*)?\nE {3,}(.+)`),
	// Python and unittest.
	regexp.MustCompile(`(?m)^Traceback \(most recent call last\):\n(?: .*\n)+(.+)`),
	// The consoles of JUnit 4 and 5.
	regexp.MustCompile(`(?m)^(?:\d+\) \S+\(.+\)\n| +=> )(.+)`),
	// Java prints these words and the exception in two writes, and a log may come between them.
	regexp.MustCompile(`(?m)Exception in thread "main" (?:.*\n)*?([\w$.]+(?:: .*)?)$`),
	// Go: a panic; testify, whose first line is only a title; t.Fatal and its like.
	regexp.MustCompile(`(?m)^(panic: .+)`),
	regexp.MustCompile(`(?m)^ +\tError: +\t(.+(?:\n +\t +\t.+)?)`),
	regexp.MustCompile(`(?m)^ +(\S+_test\.go:\d+: .+)`),
}

// aside is a line of a log, or one that only continues another.
var aside = regexp.MustCompile(`^\s|^$|\b(TRACE|DEBUG|INFO|WARN|WARNING)\b`)

// headline returns the line of a failed command's output that says what went wrong: the last
// announcement of the first kind that occurs, or else the last line that is no aside.
func headline(text string) string {
	for _, announcement := range announcements {
		if all := announcement.FindAllStringSubmatch(text, -1); all != nil {
			return oneLine(all[len(all)-1][1])
		}
	}
	last := "the command failed"
	for line := range strings.SplitSeq(text, "\n") {
		if !aside.MatchString(line) {
			last = line
		}
	}
	return oneLine(last)
}

func oneLine(text string) string { return shorten(strings.Join(strings.Fields(text), " ")) }
