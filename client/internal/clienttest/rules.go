package clienttest

import (
	"path"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// Request is one that reached the proxy.
type Request struct {
	Op    wire.Op
	Path  string // below the chroot; for a multi, that of its first part
	Watch bool
	Size  int // of its payload
	Conn  int // counts the proxy's connections from 1
	At    time.Time
}

// Match picks requests. It never sees probes or pings.
type Match func(Request) bool

// On matches an operation on the paths that fit a [path.Match] pattern.
func On(op wire.Op, pattern string) Match {
	return func(r Request) bool {
		fits, _ := path.Match(pattern, r.Path)
		return r.Op == op && fits
	}
}

// Verdict is the fate of a frame.
type Verdict struct {
	cut  bool
	code wire.Code
}

// Pass forwards the frame.
func Pass() Verdict { return Verdict{} }

// Cut drops the frame and closes its connection.
func Cut() Verdict { return Verdict{cut: true} }

// Fail replaces a reply with an error, and leaves the connection open.
func Fail(code wire.Code) func() Verdict { return func() Verdict { return Verdict{code: code} } }

// Do runs an action, and then forwards the frame.
func Do(action func()) func() Verdict {
	return func() Verdict {
		action()
		return Pass()
	}
}

type rule struct {
	onReply bool
	match   Match
	times   int
	judge   func() Verdict
}

// Before has judge decide on the next so many matching requests, before the server sees them.
// The frames behind wait for it.
func (p *Proxy) Before(match Match, times int, judge func() Verdict) {
	p.addRule(&rule{false, match, times, judge})
}

// After is like Before for their replies, once the server has acted.
func (p *Proxy) After(match Match, times int, judge func() Verdict) {
	p.addRule(&rule{true, match, times, judge})
}

func (p *Proxy) addRule(r *rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, r)
}

func (p *Proxy) judge(r Request, onReply bool) Verdict {
	judge := Pass
	p.mu.Lock()
	for _, rule := range p.rules {
		if rule.onReply == onReply && rule.times > 0 && rule.match(r) {
			rule.times--
			judge = rule.judge
			break
		}
	}
	p.mu.Unlock()
	return judge()
}

// Gate holds one frame until the test decides its fate.
type Gate struct {
	proxy   *Proxy
	arrived *Log[struct{}]
	verdict chan Verdict
}

// HoldRequest stops the next matching request short of the server.
func (p *Proxy) HoldRequest(match Match) *Gate { return p.hold(p.Before, match) }

// HoldReply stops the reply to the next matching request short of the client.
func (p *Proxy) HoldReply(match Match) *Gate { return p.hold(p.After, match) }

func (p *Proxy) hold(add func(Match, int, func() Verdict), match Match) *Gate {
	g := &Gate{p, NewLog[struct{}](p.env.t), make(chan Verdict, 1)}
	add(match, 1, func() Verdict {
		g.arrived.Add(struct{}{})
		select {
		case v := <-g.verdict:
			return v
		case <-p.env.t.Context().Done():
			return Cut()
		}
	})
	return g
}

// Await returns once the gate holds its frame.
func (g *Gate) Await() {
	g.proxy.env.t.Helper()
	g.arrived.AwaitLen(1)
}

// Release lets go of the frame.
func (g *Gate) Release(v Verdict) { g.verdict <- v }
