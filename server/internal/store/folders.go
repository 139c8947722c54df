package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
)

const (
	// OverrideFile, in the data folder, tells a member to start with what it has.
	OverrideFile = "initialize"
	// UnfinishedFile, in the data folder, says that a tool has begun to fill it and not finished.
	UnfinishedFile = "zkd.unfinished"
)

// folders holds the names in the data folder and, if it is another, in the log's.
type folders struct{ data, log []string }

func listFolders(o Options) (f folders, err error) {
	f.data, err = vfs.ListIfExists(o.FS, o.DataDir)
	if err == nil && o.separateLog() {
		f.log, err = vfs.ListIfExists(o.FS, o.LogDir)
	}
	return f, err
}

// separateLog reports whether the log has a folder of its own, and not just another name for one.
func (o Options) separateLog() bool { return !vfs.SameFolder(o.FS, o.DataDir, o.LogDir) }

func named(prefixes ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
}

// IsData reports whether a file of this name may hold a member's data.
func IsData(name string) bool { return named("log.", "snapshot.", "epochs.")(name) }

// files returns the names that may be of a member's data.
func (f folders) files() []string {
	return slices.DeleteFunc(slices.Concat(f.data, f.log), func(name string) bool { return !IsData(name) })
}

// check refuses folders that would pass for blank, and are not.
func (f folders) check(o Options) error {
	if slices.Contains(f.data, UnfinishedFile) && !o.Filling {
		return fmt.Errorf("%s is incomplete: the restore, import or backup that was writing it did not finish (it left %s), so run that command again",
			o.DataDir, UnfinishedFile)
	}
	if slices.ContainsFunc(f.log, named("epochs.")) && !slices.ContainsFunc(f.data, named("epochs.")) {
		return fmt.Errorf("the epochs lie in the log folder %s, and not in the data folder %s: dataDir and dataLogDir seem to be swapped",
			o.LogDir, o.DataDir)
	}
	return nil
}

// RefuseUnfinished gives the error that Open would for a data folder that a tool has not
// finished filling. It is for readers that go straight to the log or to a snapshot.
func RefuseUnfinished(o Options) error {
	o = o.withDefaults()
	names, _ := o.FS.List(o.DataDir) // the reader reports a folder that it cannot list
	return folders{data: names}.check(o)
}

// refuseApache keeps a server from starting empty beside the data it was meant to serve.
func refuseApache(o Options) error {
	for _, dir := range o.dirs() {
		names, err := vfs.ListIfExists(o.FS, filepath.Join(dir, "version-2"))
		if err != nil {
			return fmt.Errorf("looking for Apache ZooKeeper's data, which would need `zkd import`: %w", err)
		}
		if slices.ContainsFunc(names, named("snapshot.", "log.")) {
			return fmt.Errorf("%s holds Apache ZooKeeper's data, which zkd does not serve in place: "+
				"convert it with `zkd import --from %s --to NEW_DATADIR`", dir, o.DataDir)
		}
	}
	return nil
}
