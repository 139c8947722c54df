package node

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const notServing = "This ZooKeeper instance is not currently serving requests\n"

// text is an answer in the making.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// word is a four-letter command.
type word struct {
	write func(*Node, *text, *Status)
	// idle says that it is answered even by a member that serves no clients.
	idle bool
	// unlocked says that it touches files, so the read lock is not held for it.
	unlocked bool
}

func lookUpWord(name string) (word, bool) {
	w, ok := map[string]word{
		"ruok": {write: func(_ *Node, t *text, _ *Status) { t.WriteString("imok") }, idle: true},
		"isro": {write: (*Node).isro, idle: true},
		"srvr": {write: (*Node).srvr},
		"stat": {write: (*Node).stat},
		"srst": {write: (*Node).srst},
		"mntr": {write: (*Node).mntr, unlocked: true},
		"cons": {write: (*Node).cons},
		"crst": {write: (*Node).crst},
		"dump": {write: (*Node).dump},
		"wchs": {write: (*Node).wchs},
		"wchc": {write: (*Node).wchc},
		"wchp": {write: (*Node).wchp},
		"conf": {write: (*Node).conf, unlocked: true},
		"dirs": {write: (*Node).dirs, unlocked: true},
		"envi": {write: (*Node).envi, unlocked: true, idle: true},
	}[name]
	return w, ok
}

// isWord reports whether the first four bytes of a connection are a command.
// As a length they would be over a gigabyte.
func isWord(opening string) bool {
	if opening[0] < 'a' {
		return false
	}
	_, ok := lookUpWord(opening)
	return ok
}

// Command answers a four-letter word, whatever the whitelist says.
func (n *Node) Command(name string) (string, bool) {
	w, ok := lookUpWord(name)
	if !ok {
		return "", false
	}
	n.mu.RLock()
	s := n.status()
	if w.unlocked {
		n.mu.RUnlock()
	} else {
		defer n.mu.RUnlock()
	}
	if s.Mode == "" && !w.idle {
		return notServing, true
	}
	var t text
	w.write(n, &t, &s)
	return t.String(), true
}

func (n *Node) allows(name string) bool {
	listed := n.cfg.FourLetterWords
	return name == "srvr" || name == "isro" && n.cfg.ReadOnlyMode || slices.Contains(listed, name) || slices.Contains(listed, "*")
}

func (c *client) answerWord(name string) {
	n := c.node
	if !n.enter() { // a paused member answers nothing
		return
	}
	n.mu.Unlock()
	if !c.out.cork() {
		return
	}
	began, answer := time.Now(), name+" is not executed because it is not in the whitelist.\n"
	n.traffic.update(func(t *Traffic) { t.Received++ })
	if n.allows(name) {
		answer, _ = n.Command(name)
	}
	c.out.sendText(answer)
	c.out.uncork(nil, began, false)
}

// printable keeps a client's path from adding lines to an answer, or escapes to a terminal.
func printable(path string) string {
	if strings.ContainsFunc(path, isControl) {
		return strconv.Quote(path)
	}
	return path
}

func isControl(r rune) bool { return r < ' ' || r >= 0x7f && r <= 0x9f || r == 0xfffd }
