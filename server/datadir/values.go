package datadir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
	"github.com/zkd/zkd/txnlog"
)

// Zxid is written epoch:counter, since JSON's readers round large numbers.
type Zxid zab.Zxid

func (z Zxid) String() string { return zab.Zxid(z).String() }

// MarshalText implements [encoding.TextMarshaler].
func (z Zxid) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// UnmarshalText takes epoch:counter, or one number, in hex after 0x.
func (z *Zxid) UnmarshalText(text []byte) error {
	if epoch, counter, ok := strings.Cut(string(text), ":"); ok {
		e, errEpoch := strconv.ParseUint(epoch, 10, 32)
		c, errCounter := strconv.ParseUint(counter, 10, 32)
		if errEpoch == nil && errCounter == nil {
			*z = Zxid(zab.MakeZxid(uint32(e), uint32(c)))
			return nil
		}
	} else if n, err := strconv.ParseUint(string(text), 0, 64); err == nil {
		*z = Zxid(n)
		return nil
	}
	return fmt.Errorf("%q is not a zxid: expected 3:17 or 0x300000011", text)
}

// ACL is one entry of an access control list.
type ACL struct {
	Scheme string `json:"scheme"`
	ID     string `json:"id"`
	Perms  string `json:"perms"`
}

func aclOf(list []wire.ACL) []ACL {
	var out []ACL
	for _, a := range list {
		out = append(out, ACL{a.Scheme, a.ID, acl.Spell(a.Perms)})
	}
	return out
}

func hexID(id int64) string { return fmt.Sprintf("%#x", uint64(id)) }

func checkPath(path string) error {
	if !tree.ValidPath(path) {
		return fmt.Errorf("%q is not a znode's path", path)
	}
	return nil
}

// scanLog visits the entries from first on, and perhaps a few before.
func scanLog(o store.Options, first zab.Zxid, visit func(zab.Entry) error) (start zab.Zxid, s *txnlog.Survey, err error) {
	segments, err := txnlog.Segments(o.Log())
	if err != nil {
		return 0, nil, err
	}
	if len(segments) == 0 {
		return 0, nil, fmt.Errorf("%s holds no zkd log", o.Log().Dir)
	}
	snapshots, err := snapshot.List(o.FS, o.DataDir)
	if err != nil {
		return 0, nil, err
	}
	// A crash during a purge can leave stray segments behind the oldest snapshot.
	if len(snapshots) > 1 {
		first = max(first, snapshots[0]+1)
	}
	start = segments[0]
	for _, follows := range segments {
		if follows < first {
			start = follows
		}
	}
	s, err = txnlog.Scan(o.Log(), start, visit)
	return start, s, err
}
