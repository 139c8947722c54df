package zktest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/server/internal/store"
)

var errInjected = errors.New("injected by zktest")

type diskTrouble uint8

const (
	fsyncHangs diskTrouble = iota + 1
	fsyncFails
	diskFull
)

// HoldFsync is [Ensemble.HoldFsync], with an error in place of a failed test.
func (c *Cluster) HoldFsync(id int) (*Fault, error) {
	return c.addDiskFault(id, fsyncHangs, c.newFault("hold the fsyncs of member %d", id))
}

// FailFsync is [Ensemble.FailFsync], with an error in place of a failed test.
func (c *Cluster) FailFsync(id int) (*Fault, error) {
	return c.addDiskFault(id, fsyncFails, c.newFault("fail an fsync of member %d", id))
}

func (c *Cluster) addDiskFault(id int, trouble diskTrouble, f *Fault) (*Fault, error) {
	m, err := c.findOne(id)
	if err != nil {
		return nil, err
	}
	f.disk = trouble
	f.settles = true
	if trouble != fsyncHangs {
		f.stops = id
	}
	f.undo = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		m.diskFaults = without(m.diskFaults, f)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	m.diskFaults = append(m.diskFaults, f)
	return f, nil
}

func (c *Cluster) beforeSync(ctx context.Context, m *member) error {
	c.mu.Lock()
	faults := slices.Clone(m.diskFaults)
	c.mu.Unlock()
	for _, f := range faults {
		if f.disk == fsyncFails && f.Hits() == 0 {
			f.strike()
			return fmt.Errorf("fsync: input/output error (%w)", errInjected)
		}
		if f.disk == fsyncHangs && !f.holdDisk(ctx) {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (f *Fault) holdDisk(ctx context.Context) (released bool) {
	f.holding.Store(true)
	defer f.holding.Store(false)
	f.strike()
	select {
	case <-f.released:
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *Cluster) holdsFsync(m *member) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(m.diskFaults, func(f *Fault) bool { return f.holding.Load() })
}

// FillDisk is [Ensemble.FillDisk], with an error in place of a failed test.
func (c *Cluster) FillDisk(id int) (*Fault, error) {
	m, err := c.findOne(id)
	if err != nil {
		return nil, err
	}
	if m.mem == nil {
		return nil, errRealDisk
	}
	f := c.newFault("fill the disk of member %d", id)
	m.mem.SetHook(func(op vfs.Op, path string) error {
		if op != vfs.OpWrite || f.isReleased() {
			return nil
		}
		f.strike()
		return fmt.Errorf("write %s: no space left on device (%w)", path, errInjected)
	})
	return c.addDiskFault(id, diskFull, f)
}

// DamageLog is [Ensemble.DamageLog], with an error in place of a failed test.
func (c *Cluster) DamageLog(id int) error {
	m, err := c.findOne(id)
	if err != nil {
		return err
	}
	return c.exclusively(func() error {
		if _, err := c.running(id); err == nil {
			return fmt.Errorf("member %d is running: stop it first", id)
		}
		c.halt(m, false)
		found, err := store.InspectLog(store.Options{FS: m.fs(), DataDir: m.dir})
		if err != nil {
			return err
		}
		if len(found.Entries) == 0 {
			return fmt.Errorf("the log of member %d has no txn after its snapshot", id)
		}
		return flipIn(m.fs(), m.dir, found.Entries[0].Data)
	})
}

// flipIn inverts the first byte of data where it last stands in the log.
func flipIn(disk vfs.FS, dir string, data []byte) error {
	names, err := disk.List(dir)
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(names) {
		if !strings.HasPrefix(name, "log.") {
			continue
		}
		path := filepath.Join(dir, name)
		content, err := vfs.ReadFile(disk, path)
		if err != nil {
			return err
		}
		if at := bytes.Index(content, data); at >= 0 {
			file, err := disk.Edit(path)
			if err != nil {
				return err
			}
			_, err = file.WriteAt([]byte{^content[at]}, int64(at))
			return errors.Join(err, file.Sync(), file.Close())
		}
	}
	return errors.New("the txn is in no segment of the log")
}
