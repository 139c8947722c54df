package node

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/zkd/zkd/internal/memberspec"
	"github.com/zkd/zkd/internal/version"
)

func (n *Node) conf(t *text, s *Status) {
	client, secure, _ := n.Addrs()
	snapshots, log := n.diskUse()
	t.line("clientPort=%s", portOf(client))
	t.line("secureClientPort=%s", portOf(secure))
	t.line("dataDir=%s", n.cfg.DataDir)
	t.line("dataDirSize=%d", snapshots)
	t.line("dataLogDir=%s", n.cfg.LogDir)
	t.line("dataLogSize=%d", log)
	t.line("tickTime=%d", n.cfg.TickTime.Milliseconds())
	t.line("maxClientCnxns=%d", n.cfg.MaxConnsPerAddr)
	t.line("minSessionTimeout=%d", n.cfg.MinSessionTimeout.Milliseconds())
	t.line("maxSessionTimeout=%d", n.cfg.MaxSessionTimeout.Milliseconds())
	t.line("clientPortListenBacklog=-1")
	t.line("serverId=%d", n.cfg.ID)
	if n.cfg.Standalone {
		return
	}
	membership := s.Quorum.Membership
	self, _ := membership.Find(n.cfg.ID)
	peerType := 0
	if self.Observer {
		peerType = 1
	}
	t.line("initLimit=%d", n.cfg.InitLimit)
	t.line("syncLimit=%d", n.cfg.SyncLimit)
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

func (n *Node) dirs(t *text, _ *Status) {
	snapshots, log := n.diskUse()
	t.line("datadir_size: %d", snapshots)
	t.line("logdir_size: %d", log)
}

func (n *Node) diskUse() (data, log int64) {
	return n.folderSize(n.cfg.DataDir), n.folderSize(n.cfg.LogDir)
}

// folderSize passes over files that it cannot open: they may just have been purged.
func (n *Node) folderSize(dir string) (total int64) {
	names, _ := n.cfg.FS.List(dir)
	for _, name := range names {
		if strings.HasSuffix(name, ".lock") { // on some systems, closing it would end the lock
			continue
		}
		if file, err := n.cfg.FS.Open(filepath.Join(dir, name)); err == nil {
			size, _ := file.Size()
			total += size
			_ = file.Close()
		}
	}
	return total
}

func (n *Node) envi(t *text, _ *Status) {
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
