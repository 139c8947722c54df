package backup_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/apache"
	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/store"
)

// layout is one kind of target, and how a server of that kind would read it.
type layout struct {
	target func(vfs.FS) backup.Target
	load   func(vfs.FS) (backup.State, error)
}

func memberLayout(logDir string) layout {
	at := func(disk vfs.FS) store.Options { return store.Options{FS: disk, DataDir: "/new", LogDir: logDir} }
	return layout{
		func(disk vfs.FS) backup.Target { return backup.Member(at(disk)) },
		func(disk vfs.FS) (backup.State, error) { return backup.Read(at(disk)) },
	}
}

var layouts = map[string]layout{
	"one folder":  memberLayout(""),
	"two folders": memberLayout("/log"),
	"Apache": {
		func(disk vfs.FS) backup.Target { return apache.Target(disk, "/new") },
		func(disk vfs.FS) (backup.State, error) {
			return apache.Read(apache.Source{FS: disk, DataDir: "/new", LogDir: "/new"})
		},
	},
}

// copying is a disk that one state is copied to, again and again.
type copying struct {
	layout
	t     *testing.T
	disk  *vfs.Mem
	state backup.State
	begun bool // a try has come as far as reading its source
}

func sampleState(t *testing.T) backup.State {
	state, err := backup.Read(newMember(t).opts)
	require.NoError(t, err)
	return state
}

func newCopying(t *testing.T, l layout, state backup.State) *copying {
	c := &copying{layout: l, t: t, disk: vfs.NewMem(), state: state}
	c.put("/new/myid")
	return c
}

func (c *copying) put(path string) {
	require.NoError(c.t, c.disk.MkdirAll(filepath.Dir(path)))
	require.NoError(c.t, vfs.WriteFile(c.disk, path, nil))
	require.NoError(c.t, c.disk.SyncDir(filepath.Dir(path)))
}

func (c *copying) try() error {
	_, err := backup.Copy(func() (backup.State, error) {
		c.begun = true
		return c.state, nil
	}, c.target(c.disk.Process()))
	return err
}

// killLate leaves the most that a try can: every file, and the mark.
func (c *copying) killLate() {
	target := c.target(c.disk.Process())
	fill := target.Fill
	target.Fill = func(s backup.State) error {
		defer c.disk.Crash()
		return fill(s)
	}
	_, err := backup.Copy(func() (backup.State, error) { return c.state, nil }, target)
	require.ErrorIs(c.t, err, vfs.ErrCrashed)
	c.begun = true
}

func (c *copying) requireWhole() {
	got, err := c.load(c.disk)
	require.NoError(c.t, err)
	require.Equal(c.t, c.state.Tree.Digest(), got.Tree.Digest())
	got.Tree = c.state.Tree
	require.Equal(c.t, c.state, got)
}

// requireWholeOrWritable also requires a refusal in between, once a try has begun.
func (c *copying) requireWholeOrWritable() {
	if _, err := c.load(c.disk); err != nil {
		if c.begun {
			require.ErrorContains(c.t, err, "is incomplete")
		}
		require.NoError(c.t, c.try())
		c.disk.PowerCut(nil)
	}
	c.requireWhole()
	require.Contains(c.t, c.disk.Files(), "/new/myid")
}

// forEachOperation runs test with n rising until it says that a try has fewer operations.
func forEachOperation(t *testing.T, test func(c *copying, second bool, n int) (reached bool)) {
	state := sampleState(t)
	for name, l := range layouts {
		for _, second := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, second try %v", name, second), func(t *testing.T) {
				n := 0
				defer func() { t.Log("the last fault was at operation", n) }()
				for ; ; n++ {
					c := newCopying(t, l, state)
					if second {
						c.killLate()
					}
					if !test(c, second, n) {
						break
					}
				}
				require.Greater(t, n, 20)
			})
		}
	}
}

func TestCopyThatDiesAnywhere(t *testing.T) {
	deaths := map[string]func(*vfs.Mem, int){
		"crash":     func(disk *vfs.Mem, _ int) { disk.Crash() },
		"power cut": func(disk *vfs.Mem, _ int) { disk.PowerCut(nil) },
	}
	for seed := range uint64(4) {
		deaths[fmt.Sprint("power cut ", seed)] = func(disk *vfs.Mem, n int) { disk.PowerCut(rand.New(rand.NewPCG(seed, uint64(n)))) }
	}
	for name, die := range deaths {
		t.Run(name, func(t *testing.T) {
			forEachOperation(t, func(c *copying, _ bool, n int) bool {
				reached := onOperation(c.disk, n, func() error { die(c.disk, n); return nil })
				err := c.try()
				died := reached()
				require.Equal(c.t, died, err != nil, "%v", err)
				c.requireWholeOrWritable()
				return died
			})
		})
	}
}

func TestCopyThatFailsAnywhere(t *testing.T) {
	forEachOperation(t, func(c *copying, second bool, n int) bool {
		reached := onOperation(c.disk, n, func() error { return syscall.EIO })
		err := c.try()
		failed := reached()
		c.disk.PowerCut(nil)
		if err == nil {
			c.requireWhole()
			return failed
		}
		require.ErrorIs(c.t, err, syscall.EIO)
		if c.begun = second; !second {
			require.Equal(c.t, []string{"/new/myid"}, c.disk.Files())
		}
		_, err = c.load(c.disk)
		require.Error(c.t, err)
		c.requireWholeOrWritable()
		return true
	})
}

// The error comes at the last operation, when the mark is already gone.
func TestCopyThatDiesWhileItUndoes(t *testing.T) {
	forEachOperation(t, func(c *copying, _ bool, n int) bool {
		mark, unmarked, reached := c.target(c.disk).Mark, false, func() bool { return false }
		c.disk.SetHook(func(op vfs.Op, path string) error {
			if unmarked {
				reached = onOperation(c.disk, n/3, func() error { c.disk.PowerCut(rand.New(rand.NewPCG(1, uint64(n)))); return nil })
				return syscall.EIO
			}
			unmarked = op == vfs.OpRemove && filepath.Base(path) == mark
			return nil
		})
		require.ErrorIs(c.t, c.try(), syscall.EIO)
		died := reached()
		c.begun = !slices.Equal(c.disk.Files(), []string{"/new/myid"})
		c.requireWholeOrWritable()
		return died
	})
}

func TestCopyKeepsOutASecondToolAndAServer(t *testing.T) {
	state := sampleState(t)
	for _, l := range layouts {
		c := newCopying(t, l, state)
		_, err := backup.Copy(func() (backup.State, error) {
			require.ErrorIs(t, c.try(), vfs.ErrLocked)
			_, err := c.load(c.disk)
			require.ErrorContains(t, err, "is incomplete")
			return state, nil
		}, c.target(c.disk))
		require.NoError(t, err)
		require.ErrorContains(t, c.try(), "already holds data")
		c.requireWhole()
	}
}

func TestCopyLeavesALockedFolderAlone(t *testing.T) {
	for _, dir := range []string{"/new", "/log"} {
		c := newCopying(t, layouts["two folders"], sampleState(t))
		_, err := c.disk.Lock(filepath.Join(dir, store.LockFile))
		require.NoError(t, err)
		require.ErrorIs(t, c.try(), vfs.ErrLocked)
		require.Equal(t, []string{"/new/myid"}, c.disk.Files())
	}
}

func TestSecondTryRemovesOnlyWhatTheFirstLeft(t *testing.T) {
	for name, meddle := range map[string]func(*copying){
		"a log folder that the mark does not name": func(c *copying) {
			c.layout = memberLayout("/other")
			c.put("/other/log.0000000000000000")
		},
		"a snapshot in the log folder": func(c *copying) { c.put("/log/snapshot.0000000000000001") },
		"a file that was set aside":    func(c *copying) { c.put("/new/snapshot.0000000000000001.damaged") },
		"a server's log in the log folder": func(c *copying) {
			for _, path := range c.disk.Files() {
				if filepath.Dir(path) == "/log" {
					require.NoError(t, c.disk.Remove(path))
				}
			}
			st, _, err := store.Open(store.Options{FS: c.disk, DataDir: "/elsewhere", LogDir: "/log"})
			require.NoError(t, err)
			require.NoError(t, st.StoreEpochs(zab.Epochs{Accepted: 1, Current: 1, Standing: zab.Intact}))
			require.NoError(t, errors.Join(st.Write([]zab.Entry{{Zxid: 1}}, 0), st.Sync(), st.Close()))
		},
		"Apache's log beside an export": func(c *copying) {
			c.layout = layouts["Apache"]
			c.killLate()
			c.put("/new/version-2/log.1")
		},
	} {
		c := newCopying(t, layouts["two folders"], sampleState(t))
		c.killLate()
		meddle(c)
		before := c.disk.Files()
		require.ErrorContains(t, c.try(), "already holds data", name)
		require.Equal(t, before, c.disk.Files(), name)
	}
}

func TestSecondTryMayChooseAnotherLogFolder(t *testing.T) {
	for _, logDirs := range [][2]string{{"", "/log"}, {"/log", ""}, {"/log", "/other"}} {
		c := newCopying(t, memberLayout(logDirs[0]), sampleState(t))
		c.killLate()
		c.layout = memberLayout(logDirs[1])
		c.killLate()
		require.NoError(t, c.try())
		c.requireWhole()
	}
}

func TestLogFolderMayBeTheDataFolderByAnotherName(t *testing.T) {
	state, dir := sampleState(t), t.TempDir()
	to := store.Options{DataDir: filepath.Join(dir, "data"), LogDir: filepath.Join(dir, "link")}
	require.NoError(t, os.Symlink("data", to.LogDir))
	_, err := backup.Copy(func() (backup.State, error) { return state, nil }, backup.Member(to))
	require.NoError(t, err)
	got, err := backup.Read(to)
	require.NoError(t, err)
	require.Equal(t, state.Tree.Digest(), got.Tree.Digest())
}
