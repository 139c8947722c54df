package membership

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/zkd/zkd/client"
)

// Snapshot is a state of the table that was committed. Only its heartbeats may be of different
// moments.
type Snapshot struct {
	Version int32
	Entries []Entry
}

// ReadAll returns the whole table, with every write that was acknowledged before the call.
// Writes that come closer together than one pass takes starve it into ErrInconsistentSnapshot.
func (t *Table) ReadAll(ctx context.Context) (Snapshot, error) {
	return t.read(ctx, func(s *client.Session) ([]string, client.Stat, error) {
		return s.Children(ctx, t.root)
	}, false)
}

// ReadRow is ReadAll for one row. If there is no such row, it returns just the version.
func (t *Table) ReadRow(ctx context.Context, member Address) (Snapshot, error) {
	name, err := member.MarshalText()
	if err != nil {
		return Snapshot{}, err
	}
	return t.read(ctx, func(s *client.Session) ([]string, client.Stat, error) {
		_, stat, err := s.Get(ctx, t.root)
		return []string{string(name)}, stat, err
	}, true)
}

// Gateways returns gwy.tcp://<ip>:<proxy port>/<generation> for each Active row with a proxy port.
func (t *Table) Gateways(ctx context.Context) ([]string, error) {
	table, err := t.ReadAll(ctx)
	var gateways []string
	for _, e := range table.Entries {
		if e.Status == Active && e.ProxyPort != 0 {
			proxy := netip.AddrPortFrom(e.Address.Endpoint.Addr(), e.ProxyPort)
			gateways = append(gateways, fmt.Sprintf("gwy.tcp://%s/%d", proxy, e.Address.Generation))
		}
	}
	return gateways, err
}

// fence is what must be equal at both ends of a pass. Inserts and updates move the version, but
// cleanup moves only cversion, and both start again in a recreated table.
type fence struct {
	czxid             int64
	version, cversion int32
}

func fenceOf(root client.Stat) fence { return fence{root.Czxid, root.Version, root.Cversion} }

// opening begins a pass: it names the rows to read, and returns the root's Stat.
type opening func(*client.Session) ([]string, client.Stat, error)

func (t *Table) read(ctx context.Context, open opening, mayBeAbsent bool) (Snapshot, error) {
	session, err := t.client.Session(ctx)
	if err == nil {
		err = session.Sync(ctx)
	}
	if err != nil {
		return Snapshot{}, err
	}
	for range maxAttempts {
		names, before, err := open(session)
		if err != nil {
			return Snapshot{}, err
		}
		entries, damage := t.readEntries(ctx, session, names, mayBeAbsent)
		if damage != nil && !errors.Is(damage, ErrCorrupt) {
			return Snapshot{}, damage
		}
		_, after, err := session.Get(ctx, t.root)
		switch {
		case err != nil:
			return Snapshot{}, err
		case fenceOf(before) != fenceOf(after):
			continue // which also explains any node that was missing
		case damage != nil:
			return Snapshot{}, damage
		}
		return Snapshot{after.Version, entries}, nil
	}
	return Snapshot{}, fmt.Errorf("%w: %d passes over %q", ErrInconsistentSnapshot, maxAttempts, t.root)
}

// readEntries keeps to one request at a time, so that a lost connection fails one read and not a
// storm of them.
func (t *Table) readEntries(ctx context.Context, s *client.Session, names []string, mayBeAbsent bool) ([]Entry, error) {
	var entries []Entry
	for _, name := range names {
		row, stat, err := t.readRow(ctx, s, name)
		if errors.Is(err, errMissing) && mayBeAbsent {
			continue
		}
		if err != nil {
			return nil, err
		}
		heartbeat, _, err := t.readHeartbeat(ctx, s, name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{row, stat.Version, heartbeat})
	}
	return entries, nil
}

var errMissing = errors.New("is missing")

func (t *Table) readRow(ctx context.Context, s *client.Session, name string) (Row, client.Stat, error) {
	path, _ := t.paths(name)
	data, stat, err := get(ctx, s, path)
	if err != nil {
		return Row{}, stat, err
	}
	row, err := decodeRow(name, data)
	return row, stat, err
}

func (t *Table) readHeartbeat(ctx context.Context, s *client.Session, name string) (time.Time, client.Stat, error) {
	_, path := t.paths(name)
	data, stat, err := get(ctx, s, path)
	if err != nil {
		return time.Time{}, stat, err
	}
	var at time.Time
	if err = at.UnmarshalJSON(data); err != nil {
		err = fmt.Errorf("%w: heartbeat of %q: %w", ErrCorrupt, name, err)
	}
	return at, stat, err
}

// get reads a node that ought to exist.
func get(ctx context.Context, s *client.Session, path string) ([]byte, client.Stat, error) {
	data, stat, err := s.Get(ctx, path)
	if errors.Is(err, client.ErrNoNode) {
		err = fmt.Errorf("%w: %q %w", ErrCorrupt, path, errMissing)
	}
	return data, stat, err
}
