package control

import (
	"net/http"

	"github.com/zkd/zkd/server/zktest"
)

// match is a zktest.Match in JSON.
type match struct {
	Op      zktest.Op `json:"op"`
	Path    string    `json:"path"`
	Under   string    `json:"under"`
	Session sessionID `json:"session"`
	Member  int       `json:"member"`
}

func (m match) forCluster() zktest.Match {
	return zktest.Match{Op: m.Op, Path: m.Path, Under: m.Under, Session: int64(m.Session), Member: m.Member}
}

type newFault struct {
	Kind string `json:"kind"`
	match
	Always  bool         `json:"always"`
	Code    zktest.Code  `json:"code"`
	DelayMs milliseconds `json:"delayMs"`
	Step    zktest.Step  `json:"step"`
}

// faultKind sets up a fault from the fields that it takes.
type faultKind struct {
	takes newFault // a request with just those fields, copied from the real one
	add   func() (*zktest.Fault, error)
}

// unless makes a kind answer with err, if there is one, in place of setting up a fault.
func (k faultKind) unless(err error) faultKind {
	if err != nil {
		k.add = func() (*zktest.Fault, error) { return nil, err }
	}
	return k
}

func (a *api) faultKinds(in newFault) map[string]faultKind {
	c := a.cluster
	intercept := c.Once
	if in.Always {
		intercept = c.Always
	}
	onRequests := func(takes newFault, action zktest.Action) faultKind {
		takes.match, takes.Always = in.match, in.Always
		return faultKind{takes, func() (*zktest.Fault, error) { return intercept(in.forCluster(), action) }}
	}
	onSession := func(add func(int64) (*zktest.Fault, error)) faultKind {
		return faultKind{newFault{match: match{Session: in.Session}}, func() (*zktest.Fault, error) { return add(int64(in.Session)) }}
	}
	onMember := func(takes newFault, add func(int) (*zktest.Fault, error)) faultKind {
		takes.Member = in.Member
		return faultKind{takes, func() (*zktest.Fault, error) { return add(in.Member) }}
	}
	delay, errDelay := in.DelayMs.positive("delayMs")
	failed := onRequests(newFault{Code: in.Code}, zktest.Fail(in.Code))
	if in.Code == zktest.OK {
		failed = failed.unless(invalid("code is 0: expected an error code, such as -101"))
	}
	return map[string]faultKind{
		"fail":       failed,
		"delay":      onRequests(newFault{DelayMs: in.DelayMs}, zktest.Delay(delay)).unless(errDelay),
		"hold":       onRequests(newFault{}, zktest.Hold()),
		"drop":       onRequests(newFault{}, zktest.Drop()),
		"lose-reply": onRequests(newFault{}, zktest.LoseReply()),
		"refuse":     onSession(c.Refuse),
		"starve":     onSession(c.Starve),
		"hold-fsync": onMember(newFault{}, c.HoldFsync),
		"fail-fsync": onMember(newFault{}, c.FailFsync),
		"fill-disk":  onMember(newFault{}, c.FillDisk),
		"hold-at":    onMember(newFault{Step: in.Step}, func(id int) (*zktest.Fault, error) { return c.HoldAt(id, in.Step) }),
	}
}

type fault struct {
	ID          int    `json:"id"`
	Description string `json:"description"`
	Hits        int    `json:"hits"`
}

func faultOf(f numbered[*zktest.Fault]) fault { return fault{f.id, f.item.String(), f.item.Hits()} }

func (a *api) addFault(_ *http.Request, in newFault) (fault, error) {
	kind, err := choose("kind", in.Kind, a.faultKinds(in))
	if err != nil {
		return fault{}, err
	}
	// A field that went unheeded would make a test pass for the wrong reason.
	if kind.takes.Kind = in.Kind; kind.takes != in {
		return fault{}, invalid("the body has a field that a fault of kind %s does not take: see /openapi.json", in.Kind)
	}
	f, err := kind.add()
	if err != nil {
		return fault{}, err
	}
	return faultOf(a.faults.add(f)), nil
}

func (a *api) listFaults(*http.Request, nothing) ([]fault, error) {
	return convert(a.faults.list(), faultOf), nil
}

func (a *api) getFault(r *http.Request, f numbered[*zktest.Fault]) (_ fault, err error) {
	switch wait := r.URL.Query().Get("wait"); wait {
	case "", "0":
	case "1":
		err = waitWhileAsked(r, func() error { return a.cluster.Await(f.item) })
	default:
		err = invalid("wait is %q: expected 0 or 1", wait)
	}
	return faultOf(f), err
}

func (a *api) releaseFault(_ *http.Request, f numbered[*zktest.Fault]) (fault, error) {
	a.faults.remove(f.id)
	err := a.cluster.Release(f.item)
	return faultOf(f), err
}
