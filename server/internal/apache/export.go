package apache

import (
	"bufio"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

// The mark of an unfinished export poses as a log, the one kind of file that stops
// every Apache server: it reads the newest log that starts at or below its snapshot
// and fails on the magic, and with a dataLogDir it allows no log in its dataDir.
const (
	markFile = "log.0"
	markText = "This is no log. It keeps ZooKeeper from starting here, because `zkd export` has not finished writing this folder.\n"
)

// Target returns Apache's dataDir as a target. Its version-2 must hold no data.
func Target(disk vfs.FS, dataDir string) backup.Target {
	disk, dir := vfs.OrOS(disk), withVersion(filepath.Clean(dataDir))
	return backup.Target{
		Disk: disk, Dirs: []string{dir}, Mark: markFile, MarkText: markText, Writes: isExported,
		Vet:  func() (bool, error) { return vet(disk, dir) },
		Fill: func(state backup.State) error { return fill(disk, dir, state) },
	}
}

func isExported(name string) bool {
	return strings.HasPrefix(name, "snapshot.") || name == acceptedFile || name == currentFile
}

func vet(disk vfs.FS, dir string) (marked bool, err error) {
	if marked, err = isMarked(disk, dir); err != nil {
		return false, err
	}
	names, err := vfs.ListIfExists(disk, dir)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		leftover := marked && (name == markFile || isExported(name))
		if !leftover && name != store.LockFile && name != backup.MarkDraft {
			return false, backup.Occupied(dir, name)
		}
	}
	return marked, nil
}

func isMarked(disk vfs.FS, dir string) (bool, error) {
	text, err := vfs.ReadFile(disk, filepath.Join(dir, markFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return string(text) == markText, err
}

func fill(disk vfs.FS, dir string, state backup.State) error {
	if err := writeSnapshot(disk, filepath.Join(dir, "snapshot."+strconv.FormatUint(uint64(state.Zxid), 16)), state.Tree); err != nil {
		return err
	}
	accepted, current := state.Epochs()
	if err := vfs.WriteFile(disk, filepath.Join(dir, acceptedFile), fmt.Append(nil, accepted)); err != nil {
		return err
	}
	if err := vfs.WriteFile(disk, filepath.Join(dir, currentFile), fmt.Append(nil, current)); err != nil {
		return err
	}
	return disk.SyncDir(dir)
}

func writeSnapshot(disk vfs.FS, path string, t *tree.Tree) error {
	f, err := disk.Create(path)
	if err != nil {
		return err
	}
	sum := adler32.New()
	out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), 256<<10)
	encodeSnapshot(t, io.MultiWriter(sum, out))
	_, _ = out.Write(wire.AppendString(wire.AppendInt64(nil, int64(sum.Sum32())), endOfNodes))
	if err = out.Flush(); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// encodeSnapshot leaves it to the caller's Flush to report an error from w.
func encodeSnapshot(t *tree.Tree, w io.Writer) {
	const databaseID = -1
	buf := wire.AppendInt64(wire.AppendInt32([]byte(snapshotMagic), formatVersion), databaseID)
	sessions := t.Sessions()
	buf = wire.AppendInt32(buf, int32(len(sessions)))
	for _, s := range sessions {
		buf = wire.AppendInt32(wire.AppendInt64(buf, s.ID), s.TimeoutMs)
	}

	numbers := map[string]int64{}
	var table, encoded []byte
	numberOf := func(acl []wire.ACL) int64 {
		encoded = wire.AppendACLs(encoded[:0], acl)
		if numbers[string(encoded)] == 0 {
			number := int64(len(numbers) + 1)
			numbers[string(encoded)] = number
			table = append(wire.AppendInt64(table, number), encoded...)
		}
		return numbers[string(encoded)]
	}
	for v := range t.Walk() {
		numberOf(v.ACL)
	}
	_, _ = w.Write(slices.Concat(wire.AppendInt32(buf, int32(len(numbers))), table))

	for v := range t.Walk() {
		buf = wire.AppendBuffer(wire.AppendString(buf[:0], storedPath(v.Path)), v.Data)
		buf = statOf(&v).append(wire.AppendInt64(buf, numberOf(v.ACL)))
		_, _ = w.Write(buf)
	}
	_, _ = w.Write(wire.AppendString(nil, endOfNodes))
}
