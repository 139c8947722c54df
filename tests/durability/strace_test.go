package durability

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// straceFlags make strace print what parseTrace reads. Under -D the tracer is a
// grandchild, so that signals and the exit status are zkd's own.
var straceFlags = []string{
	"-D", "-f", "--seccomp-bpf", "-qq", "-y", "-x", "--string-limit=16777216", "--signal=none",
	"--absolute-timestamps=unix,ns", "--syscall-times=ns",
	"--trace=openat,mkdirat,?renameat,renameat2,unlinkat,ftruncate,pwrite64,write,fsync,fdatasync,exit_group",
}

// A call is one system call. strace holds a thread still while it reads the
// clock, so a call that led to another, in any process, returned before that began.
type call struct {
	member          int
	name            string
	began, returned time.Duration // since 1970

	target   string   // the file or socket behind its descriptor
	unlinked bool     // that file has lost its name
	strings  []string // its paths, or the bytes that it writes
	flags    string   // of an openat
	number   int      // its last argument: an offset, a size or an exit status

	ended  bool // false if the process died first
	result int
	errno  string
}

func (c call) isSync() bool { return c.name == "fsync" || c.name == "fdatasync" }

var (
	linePattern       = regexp.MustCompile(`^(\d+) +(\d+\.\d+) (<\.\.\. \S+ resumed>)?`)
	descriptorPattern = regexp.MustCompile(`^\d+<(.*?)( \(deleted\)>|>\(deleted\)|>)$`)
	resultPattern     = regexp.MustCompile(`^\) += (\?|-?\d+)(?:<.*?>)?(?: (E[A-Z_]+))?.*?(?: <(\d+\.\d+)>)?$`)
)

// parseTrace reads the trace of one process.
func parseTrace(member int, trace string) ([]call, error) {
	type begun struct{ at, text string }
	var whole []begun
	unfinished := map[string]begun{} // by thread
	for line := range strings.Lines(trace) {
		head := linePattern.FindStringSubmatch(line[:min(len(line), 100)])
		if head == nil {
			return nil, fmt.Errorf("not a line of strace's: %.200q", line)
		}
		thread, b := head[1], begun{head[2], strings.TrimSuffix(line[len(head[0]):], "\n")}
		if head[3] != "" {
			b = begun{unfinished[thread].at, unfinished[thread].text + b.text}
			delete(unfinished, thread)
		}
		var cut bool
		if b.text, cut = strings.CutSuffix(b.text, " <unfinished ...>"); cut {
			unfinished[thread] = b
		} else {
			whole = append(whole, b)
		}
	}
	var calls []call
	for _, b := range slices.AppendSeq(whole, maps.Values(unfinished)) {
		c := call{member: member, began: seconds(b.at)}
		if err := c.parse(strings.TrimSuffix(b.text, " <detached ...>")); err != nil {
			return nil, fmt.Errorf("%w: %.200q", err, b.text)
		}
		calls = append(calls, c)
	}
	return calls, nil
}

func (c *call) parse(text string) error {
	c.name, text, _ = strings.Cut(text, "(")
	for text != "" && text[0] != ')' {
		var err error
		if text, err = c.parseArgument(text); err != nil {
			return err
		}
		text = strings.TrimPrefix(text, ", ")
	}
	c.returned = c.began
	if end := resultPattern.FindStringSubmatch(text); end != nil {
		c.errno = end[2]
		c.result, _ = strconv.Atoi(end[1]) // zero for "?"
		c.ended = end[3] != "" && c.resultIsPossible()
		c.returned += seconds(end[3])
	} else if text != "" {
		return errors.New("no result")
	}
	return nil
}

// resultIsPossible is for a thread that is killed just as strace looks at it.
// strace then prints a stale number, perhaps another thread's result.
func (c call) resultIsPossible() bool {
	switch {
	case c.result < 0:
		return c.errno != ""
	case c.name == "write" || c.name == "pwrite64":
		return len(c.strings) == 1 && c.result <= len(c.strings[0])
	}
	return c.result == 0 || c.name == "openat"
}

var argumentPattern = regexp.MustCompile(`^(?:\w+<.*?>(?:\(deleted\))?|[^,)]+)`)

func (c *call) parseArgument(text string) (rest string, err error) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		if rest = text[len(quoted):]; strings.HasPrefix(rest, "...") {
			return "", errors.New("strace cut a string short")
		}
		value, err := strconv.Unquote(quoted)
		c.strings = append(c.strings, value)
		return rest, err
	}
	argument := argumentPattern.FindString(text[:min(len(text), 4096)])
	if descriptor := descriptorPattern.FindStringSubmatch(argument); descriptor != nil {
		c.target, c.unlinked = descriptor[1], descriptor[2] != ">"
	} else if number, err := strconv.Atoi(argument); err == nil {
		c.number = number
	} else if strings.HasPrefix(argument, "O_") {
		c.flags = argument
	} else if argument == "" {
		return "", errors.New("an empty argument")
	}
	return text[len(argument):], nil
}

// seconds parses a decimal that a pattern has matched, or else nothing.
func seconds(text string) time.Duration {
	d, _ := time.ParseDuration(text + "s")
	return d
}
