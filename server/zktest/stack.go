package zktest

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// stack is the calls that led to a place in the user's code, innermost first.
type stack []runtime.Frame

var thisPackage = reflect.TypeFor[Ensemble]().PkgPath()

// isOurs reports whether a call tells the user nothing about the user's own code.
func isOurs(f runtime.Frame) bool {
	for _, prefix := range []string{"runtime.", "internal/", "testing.", "github.com/stretchr/testify/", thisPackage + "."} {
		if strings.HasPrefix(f.Function, prefix) {
			return true
		}
	}
	return false
}

func callers() (s stack) {
	var counters [64]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for f, more := frames.Next(); more; f, more = frames.Next() {
		if !isOurs(f) {
			s = append(s, f)
		}
	}
	return s
}

func place(f runtime.Frame) string { return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line) }

func (s stack) String() string {
	var lines []string
	for _, f := range s {
		lines = append(lines, fmt.Sprintf("    %s, %s", place(f), path.Base(f.Function)))
	}
	return strings.Join(lines, "\n")
}

// The runtime shows other goroutines' stacks only as text.
var (
	dumpHeader = regexp.MustCompile(`^goroutine (\d+) `)
	dumpCall   = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.*):(\d+)`)
	dumpParent = regexp.MustCompile(`(?m)^created by .* in goroutine (\d+)\n\t.*_test\.go:`)
)

func currentGoroutine() string {
	var header [64]byte
	return capture(dumpHeader, string(header[:runtime.Stack(header[:], false)]))
}

func capture(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// stacksFrom shows where a goroutine stands, and those that it started from a test's file.
func stacksFrom(goroutine string) string {
	dump := make([]byte, 1<<20)
	size := runtime.Stack(dump, true)
	for ; size == len(dump); size = runtime.Stack(dump, true) {
		dump = make([]byte, 2*len(dump))
	}
	var own string
	others := map[string]bool{}
	for text := range strings.SplitSeq(string(dump[:size]), "\n\n") {
		if capture(dumpHeader, text) == goroutine {
			own = parseStack(text).String()
		} else if strings.Contains(text, " in goroutine "+goroutine+"\n") && capture(dumpParent, text) == goroutine {
			others["\nand a goroutine that it started is at\n"+parseStack(text).String()] = true
		}
	}
	return own + strings.Join(slices.Sorted(maps.Keys(others)), "")
}

func parseStack(text string) (s stack) {
	for _, call := range dumpCall.FindAllStringSubmatch(text, -1) {
		f := runtime.Frame{Function: call[1], File: call[2]}
		if f.Line, _ = strconv.Atoi(call[3]); !isOurs(f) {
			s = append(s, f)
		}
	}
	return s
}
