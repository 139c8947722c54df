// Package format holds what zkd's files have in common: the stamp that gives
// their kind and version, the checksum, and the way damage is reported.
package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
)

// ErrNewer marks a sound file that a later release wrote. It is not damage.
var ErrNewer = errors.New("written by a newer zkd")

// DamageError reports bytes that are not what was written, or a file that is missing.
type DamageError struct {
	File   string
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s", e.File, e.Offset, e.Reason)
}

// IsDamage reports whether err is or wraps a [DamageError].
func IsDamage(err error) bool {
	var damage *DamageError
	return errors.As(err, &damage)
}

// Checksum continues a CRC-32C.
func Checksum(seed uint32, data []byte) uint32 {
	return crc32.Update(seed, crc32.MakeTable(crc32.Castagnoli), data)
}

// AppendChecksum appends the checksum of data to it.
func AppendChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, Checksum(0, data))
}

// Checked reports whether data ends in its own checksum.
func Checked(data []byte) bool {
	n := len(data) - 4
	return n >= 0 && Checksum(0, data[:n]) == binary.BigEndian.Uint32(data[n:])
}

// StampSize is the length of a stamp: eight bytes of magic, a version and a checksum.
const StampSize = 16

// Stamp returns a stamp. Its layout is the same in every version, and its own
// checksum tells a newer version from a flipped bit.
func Stamp(magic string, version uint32) []byte {
	return AppendChecksum(binary.BigEndian.AppendUint32([]byte(magic), version))
}

// Version returns the version in a stamp that has been checked.
func Version(stamp []byte) uint32 { return binary.BigEndian.Uint32(stamp[8:]) }

// CheckStamp checks the stamp that data starts with, found at offset in file.
func CheckStamp(file string, offset int64, data []byte, magic string, version uint32) error {
	if len(data) < StampSize || string(data[:len(magic)]) != magic || !Checked(data[:StampSize]) {
		return &DamageError{File: file, Offset: offset, Reason: "the format stamp is missing or wrong"}
	}
	if found := Version(data); found > version {
		return fmt.Errorf("%s was %w: its format is version %d, and this release reads up to %d", file, ErrNewer, found, version)
	}
	return nil
}

// Path returns the path of the file that has a prefix and a zxid for its name.
func Path(dir, prefix string, z zab.Zxid) string {
	return filepath.Join(dir, fmt.Sprintf("%s%016x", prefix, uint64(z)))
}

// List returns the zxids that [Path] made names of, rising. A missing folder has none.
func List(disk vfs.FS, dir, prefix string) ([]zab.Zxid, error) {
	names, err := vfs.ListIfExists(disk, dir)
	if err != nil {
		return nil, err
	}
	var zxids []zab.Zxid
	for _, name := range names {
		if hex, ok := strings.CutPrefix(name, prefix); ok && len(hex) == 16 && hex == strings.ToLower(hex) {
			if z, err := strconv.ParseUint(hex, 16, 64); err == nil {
				zxids = append(zxids, zab.Zxid(z))
			}
		}
	}
	return zxids, nil
}

// MoveAside renames a file to a name that nothing reads. The caller syncs the folder.
func MoveAside(disk vfs.FS, path string) error {
	aside, err := asidePath(disk, path)
	if err != nil {
		return err
	}
	return disk.Rename(path, aside)
}

// CopyAside durably copies a file to a name that nothing reads.
func CopyAside(disk vfs.FS, path string) error {
	data, err := vfs.ReadFile(disk, path)
	if err != nil {
		return err
	}
	aside, err := asidePath(disk, path)
	if err != nil {
		return err
	}
	if err := vfs.WriteFile(disk, aside, data); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(path))
}

func asidePath(disk vfs.FS, path string) (string, error) {
	names, err := disk.List(filepath.Dir(path))
	aside := path + ".damaged"
	for n := 2; slices.Contains(names, filepath.Base(aside)); n++ {
		aside = path + ".damaged." + strconv.Itoa(n)
	}
	return aside, err
}

// RemoveMatching removes the files in dir whose names match. A missing folder has none.
// The caller syncs the folder.
func RemoveMatching(disk vfs.FS, dir string, matches func(name string) bool) error {
	names, err := vfs.ListIfExists(disk, dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if matches(name) {
			if err := disk.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove removes a file unless it is already gone.
func Remove(disk vfs.FS, path string) error {
	if err := disk.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
