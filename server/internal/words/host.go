package words

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/zkd/zkd/internal/memberspec"
	"github.com/zkd/zkd/internal/version"
	"github.com/zkd/zkd/internal/vfs"
)

func (t *text) conf() {
	cfg := t.member.Config()
	client, secure, _ := t.member.Addrs()
	snapshots, log := t.diskUse()
	t.line("clientPort=%s", portOf(client))
	t.line("secureClientPort=%s", portOf(secure))
	t.line("dataDir=%s", cfg.Store.DataDir)
	t.line("dataDirSize=%d", snapshots)
	t.line("dataLogDir=%s", cfg.Store.LogDir)
	t.line("dataLogSize=%d", log)
	t.line("tickTime=%d", t.cfg.TickTime.Milliseconds())
	t.line("maxClientCnxns=%d", t.cfg.MaxConnsPerAddr)
	t.line("minSessionTimeout=%d", cfg.Replica.MinSessionTimeout.Milliseconds())
	t.line("maxSessionTimeout=%d", cfg.Replica.MaxSessionTimeout.Milliseconds())
	t.line("clientPortListenBacklog=-1")
	t.line("serverId=%d", cfg.Replica.Quorum.ID)
	if cfg.Replica.Standalone {
		return
	}
	membership := t.Quorum.Membership
	self, _ := membership.Find(cfg.Replica.Quorum.ID)
	peerType := 0
	if self.Observer {
		peerType = 1
	}
	t.line("initLimit=%d", t.cfg.InitLimit)
	t.line("syncLimit=%d", t.cfg.SyncLimit)
	t.line("electionAlg=3")
	t.line("electionPort=%d", self.ElectionPort)
	t.line("quorumPort=%d", self.PeerPort)
	t.line("peerType=%d", peerType)
	t.line("membership: ")
	t.Write(memberspec.Format(membership.Members, membership.Version))
}

func portOf(addr net.Addr) string {
	if addr != nil {
		if _, port, err := net.SplitHostPort(addr.String()); err == nil {
			return port
		}
	}
	return "-1"
}

func (t *text) dirs() {
	snapshots, log := t.diskUse()
	t.line("datadir_size: %d", snapshots)
	t.line("logdir_size: %d", log)
}

func (t *text) diskUse() (data, log int64) {
	disk := t.member.Config().Store
	return folderSize(disk.FS, disk.DataDir), folderSize(disk.FS, disk.LogDir)
}

// folderSize passes over files that it cannot open: they may just have been purged.
func folderSize(fs vfs.FS, dir string) (total int64) {
	names, _ := fs.List(dir)
	for _, name := range names {
		if strings.HasSuffix(name, ".lock") { // on some systems, closing it would end the lock
			continue
		}
		if file, err := fs.Open(filepath.Join(dir, name)); err == nil {
			size, _ := file.Size()
			total += size
			_ = file.Close()
		}
	}
	return total
}

func (t *text) envi() {
	host, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	t.line("Environment:")
	t.line("zookeeper.version=%s", version.Banner())
	t.line("host.name=%s", host)
	t.line("go.version=%s", runtime.Version())
	t.line("os.name=%s", runtime.GOOS)
	t.line("os.arch=%s", runtime.GOARCH)
	t.line("user.name=%s", os.Getenv("USER"))
	t.line("user.home=%s", home)
	t.line("user.dir=%s", dir)
}
