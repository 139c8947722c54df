package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

const at Zxid = 3<<32 | 7

func eachDisk(t *testing.T, test func(t *testing.T, disk FS, dir string)) {
	t.Run("bbolt", func(t *testing.T) { test(t, vfs.NoSync(vfs.OS{}), t.TempDir()) })
	t.Run("flat", func(t *testing.T) { test(t, memDisk(t), "/data") })
}

func memDisk(t testing.TB) *vfs.Mem {
	disk := vfs.NewMem()
	require.NoError(t, disk.MkdirAll("/data"))
	return disk
}

func blocksOf(size int, keys ...string) (blocks []Block) {
	for i, key := range keys {
		blocks = append(blocks, Block{Key: []byte(key), Data: bytes.Repeat([]byte{byte(i)}, size)})
	}
	return blocks
}

func numbered(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprintf("/%04d", 2*i+1))
	}
	return keys
}

func save(t testing.TB, disk FS, dir string, blocks []Block) Info {
	t.Helper()
	w, err := Create(disk, dir, Header{Zxid: at, Membership: []byte("members")})
	require.NoError(t, err)
	for _, b := range blocks {
		require.NoError(t, w.Add(b))
	}
	info, err := w.Commit()
	require.NoError(t, err)
	require.NoError(t, w.Abort())
	return info
}

func load(disk FS, dir string) (blocks []Block, err error) {
	r, err := Open(disk, dir, at)
	if err != nil {
		return nil, err
	}
	for {
		b, more, err := r.Next()
		if !more {
			return blocks, errors.Join(err, r.Close())
		}
		blocks = append(blocks, Block{Key: bytes.Clone(b.Key), Data: bytes.Clone(b.Data)})
	}
}

func TestRoundTrip(t *testing.T) {
	for name, blocks := range map[string][]Block{
		"empty":                   nil,
		"empty key and data":      blocksOf(0, "", "a"),
		"many pieces and a remap": blocksOf(remapBytes/16, numbered(18)...),
	} {
		t.Run(name, func(t *testing.T) {
			eachDisk(t, func(t *testing.T, disk FS, dir string) {
				info := save(t, disk, dir, blocks)
				stat, err := Stat(disk, dir, at)
				require.NoError(t, err)
				require.Equal(t, info, stat)
				require.Equal(t, Header{Zxid: at, Membership: []byte("members")}, stat.Header)
				got, err := load(disk, dir)
				require.NoError(t, err)
				require.True(t, slices.EqualFunc(blocks, got, func(a, b Block) bool {
					return bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Data, b.Data)
				}))
			})
		})
	}
}

func TestFind(t *testing.T) {
	long := "/9" + strings.Repeat("x", 40_000)
	keys := append(numbered(40), long[:maxBoltKey], long+"1", long+"3", "z")
	probes := append([]string{"", "/", long, long + "2", long + "4", "zz"}, keys...)
	for i := range 41 {
		probes = append(probes, fmt.Sprintf("/%04d", 2*i))
	}
	eachDisk(t, func(t *testing.T, disk FS, dir string) {
		save(t, disk, dir, blocksOf(900, keys...))
		r, err := Open(disk, dir, at)
		require.NoError(t, err)
		defer r.Close()
		for _, probe := range probes {
			after, exact := slices.BinarySearch(keys, probe)
			if exact {
				after++
			}
			b, ok, err := r.Find([]byte(probe))
			require.NoError(t, err)
			require.Equal(t, after > 0, ok)
			require.True(t, !ok || keys[after-1] == string(b.Key), "%.20s", probe)
			b, ok, err = r.Next()
			require.NoError(t, err)
			require.Equal(t, after < len(keys), ok)
			require.True(t, !ok || keys[after] == string(b.Key), "%.20s", probe)
		}
	})
}

func TestKeysMustRise(t *testing.T) {
	eachDisk(t, func(t *testing.T, disk FS, dir string) {
		w, err := Create(disk, dir, Header{Zxid: at})
		require.NoError(t, err)
		require.NoError(t, w.Add(Block{Key: []byte("b")}))
		require.ErrorContains(t, w.Add(Block{Key: []byte("b")}), "does not come after")
		_, err = w.Commit()
		require.Error(t, err)
		names, err := disk.List(dir)
		require.NoError(t, err)
		require.Empty(t, names)
	})
}

func TestCommitCatchesABadWrite(t *testing.T) {
	disk := memDisk(t)
	w, err := Create(disk, "/data", Header{Zxid: at})
	require.NoError(t, err)
	require.NoError(t, w.Add(blocksOf(pieceBytes, "a")[0]))
	require.NoError(t, disk.Flip(w.temp, 100), "a full piece is already synced")
	_, err = w.Commit()
	require.True(t, format.IsDamage(err), err)
	require.Empty(t, disk.Files())
}

func TestWrongNameAndNewerFormat(t *testing.T) {
	eachDisk(t, func(t *testing.T, disk FS, dir string) {
		save(t, disk, dir, nil)
		require.NoError(t, disk.Rename(Path(dir, at), Path(dir, at+1)))
		_, err := Open(disk, dir, at+1)
		require.ErrorContains(t, err, "its name differs")

		require.NoError(t, vfs.WriteFile(disk, Path(dir, at), append(make([]byte, 100), format.Stamp(magic, version+1)...)))
		_, err = Open(disk, dir, at)
		require.ErrorIs(t, err, ErrNewer)
		require.ErrorContains(t, err, filepath.Base(Path(dir, at)))
	})
}

// The body also gets a true footer, since a fuzzer cannot guess a checksum.
func FuzzSnapshot(f *testing.F) {
	disk := memDisk(f)
	info := save(f, disk, "/data", blocksOf(10, "a", "b"))
	whole, err := vfs.ReadFile(disk, Path("/data", at))
	require.NoError(f, err)
	f.Add(whole)
	f.Add(whole[:len(whole)-footerSize-len(info.Membership)])
	f.Fuzz(func(t *testing.T, data []byte) {
		foot := footer{Info: info, bodyBytes: int64(len(data)), bodySum: format.Checksum(0, data), layout: layoutFlat}
		for _, file := range [][]byte{data, slices.Concat(data, foot.encode())} {
			disk := memDisk(t)
			require.NoError(t, vfs.WriteFile(disk, Path("/data", at), file))
			blocks, err := load(disk, "/data")
			if err != nil {
				require.ErrorContains(t, err, Path("/data", at))
			} else {
				require.Len(t, blocks, 2)
			}
		}
	})
}
