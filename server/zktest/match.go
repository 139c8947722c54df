package zktest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zkd/zkd/server/internal/tree"
)

// Match selects requests. Each field that is set must fit. Without an Op it
// takes every kind but OpConnect, OpPing and OpEvent.
type Match struct {
	Op    Op
	Path  string // as sent, so without a sequential suffix; in a multi, that of any part
	Under string // this path, or any below it
	// Session is a session's id. Zero, which is what a client reports until it
	// has connected, takes every session: Client is the safer way.
	Session int64
	Member  int    // that received the request
	Client  string // the name given to [Ensemble.Client]
	Part    Op     // a multi with a part of this kind, which Path and Under then must fit
	Nth     int    // pass over the requests that fit until the nth, counting from 1

	test *func(Request) bool // a pointer, so that a Match can be compared
}

// Where returns m, narrowed to the requests that pass a test. The test runs
// while all clients wait, so it must not block or call the ensemble.
func (m Match) Where(test func(Request) bool) Match {
	if earlier := m.test; earlier != nil {
		both := func(r Request) bool { return (*earlier)(r) && test(r) }
		m.test = &both
	} else {
		m.test = &test
	}
	return m
}

func (m Match) fits(r *Request) bool {
	return (m.Op == r.Op || m.Op == "" && r.Op != OpConnect && r.Op != OpPing && r.Op != OpEvent) &&
		m.isFrom(r.Client, r.Session) &&
		(m.Member == 0 || m.Member == r.Member) &&
		(m.Part == "" && m.fitsPaths(r.Paths...) || slices.ContainsFunc(r.Parts, m.fitsPart)) &&
		(m.test == nil || (*m.test)(*r))
}

func (m Match) isFrom(client string, session int64) bool {
	return (m.Client == "" || m.Client == client) && (m.Session == 0 || m.Session == session)
}

func (m Match) fitsPart(part Part) bool { return m.Part == part.Op && m.fitsPaths(part.Path) }

func (m Match) fitsPaths(paths ...string) bool {
	return (m.Path == "" || slices.Contains(paths, m.Path)) &&
		(m.Under == "" || slices.ContainsFunc(paths, func(path string) bool { return isUnder(path, m.Under) }))
}

// matcher is a Match in use, with its count for Nth.
type matcher struct {
	Match
	fitted int
}

func (m *matcher) takes(r *Request) bool {
	if !m.fits(r) {
		return false
	}
	m.fitted++
	return m.fitted >= m.Nth
}

// String describes what m selects.
func (m Match) String() string {
	text := string(cmp.Or(m.Op, "any request"))
	if m.Part != "" {
		text += fmt.Sprintf(" with a %s", m.Part)
	}
	if m.Path != "" {
		text += fmt.Sprintf(" of %q", m.Path)
	}
	if m.Under != "" {
		text += fmt.Sprintf(" under %q", m.Under)
	}
	if m.Session != 0 || m.Client != "" {
		text += " from " + m.sender()
	}
	if m.Member != 0 {
		text += fmt.Sprintf(" at member %d", m.Member)
	}
	if m.test != nil {
		text += " that passes a test"
	}
	if m.Nth != 0 {
		text += fmt.Sprintf(", from number %d on", m.Nth)
	}
	return text
}

func (m Match) sender() string {
	var names []string
	if m.Client != "" {
		names = append(names, fmt.Sprintf("client %q", m.Client))
	}
	if m.Session != 0 {
		names = append(names, fmt.Sprintf("session %#x", m.Session))
	}
	return strings.Join(names, ", ")
}

// checkMatch refuses what is malformed. What can merely never fit is a doubt,
// unless the ensemble is Strict.
func (c *Cluster) checkMatch(by *Ensemble, m Match) error {
	switch {
	case m.Op != "" && !m.Op.isKnown():
		return misuse("%q is not a kind of request", m.Op)
	case m.Part != "" && !slices.Contains([]Op{OpCreate, OpDelete, OpSetData, OpCheck, OpGetData, OpGetChildren}, m.Part):
		return misuse("%q is not a kind of part of a multi", m.Part)
	case m.Part != "" && m.Op != "" && m.Op != OpMulti && m.Op != OpMultiRead:
		return misuse("a %s has no parts", m.Op)
	case m.Nth < 0:
		return misuse("Nth is %d: it counts from 1", m.Nth)
	case m.test != nil && *m.test == nil:
		return misuse("the test given to Where is nil")
	}
	if m.Member != 0 {
		if _, err := c.findOne(m.Member); err != nil {
			return err
		}
	}
	why := m.whyImpossible()
	if why == "" {
		return nil
	}
	text := fmt.Sprintf("no request will fit a Match (%v): %s", m, why)
	if c.opts.strict {
		return misuse("%s", text)
	}
	c.log.Warn(text)
	c.addDoubt(doubt{by: by, text: text})
	return nil
}

var sequenceSuffix = regexp.MustCompile(`0{5}\d{5}$`)

func (m Match) whyImpossible() string {
	op := cmp.Or(m.Part, m.Op)
	mayCreate := op == "" || op == OpCreate || op == OpMulti
	pathless := []Op{OpConnect, OpPing, OpCloseSession, OpReconfig, OpSetWatches, OpAuth, OpSASL, OpWhoAmI}
	switch reads := m.Part == OpGetData || m.Part == OpGetChildren; {
	case m.Op == OpCheck:
		return "a check is sent only as the Part of a multi"
	case m.Op != "" && m.Part != "" && reads != (m.Op == OpMultiRead):
		return fmt.Sprintf("a %s has no %s", m.Op, m.Part)
	case m.Path == "" && m.Under == "":
	case slices.Contains(pathless, op):
		return fmt.Sprintf("a %s has no path", op)
	// A sequential create may end in a slash, since its number follows.
	case m.Path != "" && !tree.ValidPath(m.Path) && (!mayCreate || !tree.ValidPath(m.Path+"0")):
		return fmt.Sprintf("%q is not a valid path", m.Path)
	case m.Under != "" && !tree.ValidPath(m.Under) && !tree.ValidPath(m.Under+"0"):
		return fmt.Sprintf("%q is not a valid path", m.Under)
	case op == OpCreate && sequenceSuffix.MatchString(m.Path):
		return "a sequential create is sent without its number"
	case m.Path != "" && m.Under != "" && !isUnder(m.Path, m.Under) && op != "" && op != OpMulti && op != OpMultiRead:
		return "the Path does not lie under Under"
	}
	return ""
}
