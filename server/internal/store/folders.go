package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	f.data, err = list(o, o.DataDir)
	if err == nil && o.separateLog() {
		f.log, err = list(o, o.LogDir)
	}
	return f, err
}

func list(o Options, dir string) ([]string, error) {
	names, err := o.FS.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// separateLog reports whether the log has a folder of its own, and not just another name for one.
func (o Options) separateLog() bool {
	if o.LogDir == o.DataDir || !o.FS.Real() {
		return o.LogDir != o.DataDir
	}
	data, errData := os.Stat(o.DataDir)
	log, errLog := os.Stat(o.LogDir)
	return errData != nil || errLog != nil || !os.SameFile(data, log)
}

func named(prefixes ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
}

// files returns the names that may be of a member's data.
func (f folders) files() []string {
	isData := named("log.", "snapshot.", "epochs.")
	return slices.DeleteFunc(slices.Concat(f.data, f.log), func(name string) bool { return !isData(name) })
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

// refuseApache keeps a server from starting empty beside the data it was meant to serve.
func refuseApache(o Options) error {
	for _, dir := range o.dirs() {
		names, err := list(o, filepath.Join(dir, "version-2"))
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
