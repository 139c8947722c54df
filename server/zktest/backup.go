package zktest

import (
	"fmt"

	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/store"
)

// restore puts the backup, if there is one, on every member's disk.
func (c *Cluster) restore() error {
	if c.opts.backup == "" {
		return nil
	}
	var targets []backup.Target
	for _, m := range c.all() {
		target := backup.Member(store.Options{FS: m.fs(), DataDir: m.dir})
		if _, err := target.Vet(); err != nil {
			return fmt.Errorf("restoring member %d: %w", m.id, err)
		}
		targets = append(targets, target)
	}
	_, err := backup.Copy(func() (backup.State, error) {
		state, err := backup.Read(store.Options{DataDir: c.opts.backup})
		if err != nil {
			err = fmt.Errorf("reading the backup: %w", err)
		}
		return state, err
	}, targets...)
	return err
}
