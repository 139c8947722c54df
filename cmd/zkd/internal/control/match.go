package control

import (
	"cmp"
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/zktest"
)

// match is a zktest.Match in JSON. Its args stand in for a predicate, which cannot cross HTTP.
type match struct {
	Op      zktest.Op `json:"op"`
	Path    string    `json:"path"`
	Under   string    `json:"under"`
	Session sessionID `json:"session"`
	Member  int       `json:"member"`
	Client  string    `json:"client"`
	Part    zktest.Op `json:"part"`
	Nth     int       `json:"nth"`
	args
}

func (a *api) clusterMatch(m match) (zktest.Match, error) {
	out := zktest.Match{
		Op: m.Op, Path: m.Path, Under: m.Under, Session: int64(m.Session), Member: m.Member, Client: m.Client, Part: m.Part, Nth: m.Nth,
	}
	if m.Client != "" {
		if _, err := a.clients.find(m.Client); err != nil {
			return out, err
		}
	}
	if m.isEmpty() {
		return out, nil
	}
	return out.Where(m.fitsArgs), m.checkArgs()
}

// checkArgs refuses what no request has, since such a match would silently never fit.
func (m match) checkArgs() error {
	if m.Flags != nil && !wire.CreateMode(*m.Flags).Known() {
		return invalid("flags is %d: expected 0 to 6", *m.Flags)
	}
	op := cmp.Or(m.Part, m.Op)
	kinds := []zktest.Op{op}
	switch op {
	case "":
		kinds = []zktest.Op{zktest.OpCreate, zktest.OpSetData, zktest.OpGetData}
	case zktest.OpMulti:
		kinds = []zktest.Op{zktest.OpCreate, zktest.OpSetData}
	case zktest.OpMultiRead:
		kinds = []zktest.Op{zktest.OpGetData}
	}
	if !slices.ContainsFunc(kinds, m.canFit) {
		return invalid("no %s has those fields: a create has data and flags, a setData data and version, "+
			"a delete, setACL or check a version, and a read a watch", cmp.Or(op, "request"))
	}
	return m.check("the match")
}

// fitsArgs needs, of a multi, one part that has both the path and the args.
func (m match) fitsArgs(r zktest.Request) bool {
	if r.Parts == nil {
		return m.fit(r.Op, r.Args)
	}
	return slices.ContainsFunc(r.Parts, func(p zktest.Part) bool {
		return (m.Part == "" || m.Part == p.Op) && (m.Path == "" || m.Path == p.Path) && isUnder(p.Path, m.Under) && m.fit(p.Op, p.Args)
	})
}
