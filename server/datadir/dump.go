package datadir

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/memberspec"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/tree"
)

// Filter picks entries. Its zero value picks all.
type Filter struct {
	From, To Zxid   // inclusive
	Path     string // with all below it
}

// Record is one entry of a log. It leaves out sessions' passwords.
type Record struct {
	Zxid      Zxid      `json:"zxid"`
	Time      time.Time `json:"time,omitzero"`
	Op        string    `json:"op"`
	Session   string    `json:"session,omitempty"`
	Xid       int32     `json:"xid,omitempty"`
	Error     string    `json:"error,omitempty"`
	TimeoutMs int32     `json:"timeoutMs,omitempty"`
	Changes   []Change  `json:"changes,omitempty"`
	Ensemble  string    `json:"ensemble,omitempty"`
	Members   []string  `json:"members,omitempty"`
	// Summary is all that on one line, without data or ACLs.
	Summary string `json:"-"`
}

// Change is what a txn did to one node.
type Change struct {
	Op      string `json:"op"`
	Path    string `json:"path"`
	Data    []byte `json:"data,omitzero"`
	ACL     []ACL  `json:"acl,omitempty"`
	Version *int32 `json:"version,omitempty"`
	Kind    string `json:"kind,omitempty"`
	TTLMs   int64  `json:"ttlMs,omitempty"`
}

// Dump visits the entries that the filter picks. If the log is damaged it visits those
// before the damage, and returns that as the error.
func (f Folder) Dump(filter Filter, visit func(Record) error) error {
	o, err := f.readable()
	if err != nil {
		return err
	}
	if filter.Path != "" {
		if err := checkPath(filter.Path); err != nil {
			return err
		}
	}
	enough := errors.New("past the range")
	codec := tree.NewCodec()
	var txn tree.Txn
	_, survey, err := scanLog(o, zab.Zxid(filter.From), func(e zab.Entry) error {
		if Zxid(e.Zxid) < filter.From {
			return nil
		} else if filter.To != 0 && Zxid(e.Zxid) > filter.To {
			return enough
		}
		hasTxn, err := backup.Decode(codec, e, &txn)
		if err != nil || filter.Path != "" && (!hasTxn || !slices.ContainsFunc(txn.Paths(), filter.covers)) {
			return err
		}
		r := Record{Zxid: Zxid(e.Zxid)}
		if hasTxn {
			r.setTxn(&txn)
		}
		if e.Kind == zab.KindMembership {
			if err := r.setMembership(e); err != nil {
				return err
			}
		}
		return visit(r)
	})
	switch {
	case errors.Is(err, enough):
		return nil
	case err == nil && survey.Damage != nil && (filter.To == 0 || Zxid(survey.Last) < filter.To):
		return survey.Damage
	}
	return err
}

func (f Filter) covers(path string) bool {
	return path == f.Path || strings.HasPrefix(path, tree.ChildPrefix(f.Path))
}

func (r *Record) setTxn(txn *tree.Txn) {
	r.Time, r.Op, r.Session, r.Xid = time.UnixMilli(txn.Time).UTC(), txn.Op.String(), hexID(txn.Session), txn.Xid
	r.TimeoutMs, r.Summary = txn.TimeoutMs, txn.String()
	if _, resumed := txn.Resumed(); resumed {
		r.Op = "resumeSession"
		return
	}
	if txn.Code != wire.OK {
		r.Error = txn.Code.String()
		return
	}
	for _, c := range txn.Changes {
		change := Change{Op: c.Op.String(), Path: c.Path, Data: c.Data, ACL: aclOf(c.ACL)}
		if c.Op == wire.OpSetData || c.Op == wire.OpSetACL {
			change.Version = &c.Version
		}
		if c.Op.IsCreate() {
			change.Kind = c.Kind.String()
		}
		if c.Kind == tree.TTL {
			change.TTLMs = c.Tenure
		}
		r.Changes = append(r.Changes, change)
	}
}

func (r *Record) setMembership(e zab.Entry) error {
	m, err := zab.DecodeMembership(e.Data)
	if err != nil {
		return err
	}
	r.Op, r.Ensemble = "membership", hexID(int64(m.Ensemble))
	for line := range strings.Lines(string(memberspec.Format(m.Members, e.Zxid))) {
		if strings.HasPrefix(line, "server.") {
			r.Members = append(r.Members, strings.TrimSpace(line))
		}
	}
	r.Summary = "membership of ensemble " + r.Ensemble + ": " + strings.Join(r.Members, " ")
	return nil
}
