package node

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/replica"
)

func (n *Node) cons(t *text, _ *Status) { n.listClients(t, true) }

func (n *Node) crst(t *text, _ *Status) {
	for _, c := range n.clients.list() {
		c.out.mu.Lock()
		c.out.stats.Traffic = Traffic{}
		c.out.mu.Unlock()
	}
	t.line("Connection stats reset.")
}

func (n *Node) listClients(t *text, detail bool) {
	clients := n.clients.list()
	slices.SortFunc(clients, func(a, b *client) int { return cmp.Compare(a.number, b.number) })
	for _, c := range clients {
		t.line("%s", c.describe(detail))
	}
	t.line("")
}

func (c *client) describe(detail bool) string {
	c.out.mu.Lock()
	s := c.out.stats
	c.out.mu.Unlock()
	// The digit in brackets is 1 for a connection that is being read.
	reading, session := 0, ""
	if c.conn != nil {
		reading = 1
	}
	if detail && c.conn != nil && c.conn.Session() != 0 {
		session = fmt.Sprintf(",sid=%#x,lop=%s,est=%d,to=%d,lcxid=%#x,lzxid=%#x,lresp=%d,llat=%d,minlat=%d,avglat=%d,maxlat=%d",
			uint64(c.conn.Session()), abbreviate(s.lastOp), c.since.UnixMilli(), c.conn.Timeout().Milliseconds(),
			s.lastXid, uint64(s.lastZxid), max(s.lastReply.UnixMilli(), 0), s.lastLatency.Milliseconds(),
			s.Latency.Min.Milliseconds(), s.Latency.Mean().Milliseconds(), s.Latency.Max.Milliseconds())
	}
	return fmt.Sprintf(" /%v[%d](queued=%d,recved=%d,sent=%d%s)", c.out.socket.RemoteAddr(), reading, c.queued(), s.Received, s.Sent, session)
}

// abbreviate gives the names by which Apache shows a connection's last operation.
func abbreviate(op wire.Op) string {
	if op.IsCreate() {
		return "CREA"
	}
	return cmp.Or(map[wire.Op]string{
		wire.OpDelete: "DELE", wire.OpExists: "EXIS", wire.OpGetData: "GETD", wire.OpSetData: "SETD",
		wire.OpGetACL: "GETA", wire.OpSetACL: "SETA", wire.OpGetChildren: "GETC", wire.OpGetChildren2: "GETC",
		wire.OpSync: "SYNC", wire.OpPing: "PING", wire.OpCheck: "CHEC", wire.OpMulti: "MULT", wire.OpMultiRead: "MLTR",
		wire.OpReconfig: "RECO", wire.OpCheckWatches: "CHKW", wire.OpRemoveWatches: "REMW", wire.OpAddWatch: "ADDW",
		wire.OpSetWatches: "SETW", wire.OpSetWatches2: "SETW", wire.OpGetAllChildrenNumber: "GETACN",
		wire.OpGetEphemerals: "GETE", wire.OpWhoAmI: "HOMI", wire.OpCreateSession: "SESS", wire.OpCloseSession: "CLOS",
	}[op], "NA")
}

func (n *Node) dump(t *text, _ *Status) {
	tree := n.replica.Tree()
	sessions := tree.Sessions()
	t.line("SessionTracker dump:")
	t.line("Global Sessions(%d):", len(sessions))
	var owners int
	var ephemerals text
	for _, session := range sessions {
		t.line("%#x\t%dms", uint64(session.ID), session.TimeoutMs)
		if paths := tree.Ephemerals(session.ID); len(paths) > 0 {
			owners++
			ephemerals.line("%#x:", uint64(session.ID))
			ephemerals.paths(paths)
		}
	}
	t.line("ephemeral nodes dump:")
	t.line("Sessions with Ephemerals (%d):", owners)
	t.WriteString(ephemerals.String())
	t.line("Connections dump:")
	for _, c := range n.clients.list() {
		var session int64
		if c.conn != nil {
			session = c.conn.Session()
		}
		t.line("\tip: /%v sessionId: %#x since: %s", c.out.socket.RemoteAddr(), uint64(session), c.since.Format(time.RFC3339))
	}
}

func (t *text) paths(paths []string) {
	for _, path := range paths {
		t.line("\t%s", printable(path))
	}
}

// watchers returns the sessions that watch each path, and how many watch at all.
func (n *Node) watchers() (byPath map[string][]int64, sessions int) {
	byPath = map[string][]int64{}
	listings := n.replica.Watches().List()
	for _, listing := range listings {
		for _, path := range listing.Paths {
			byPath[path] = append(byPath[path], listing.Watcher.(*replica.Conn).Session())
		}
	}
	return byPath, len(listings)
}

func (n *Node) wchs(t *text, _ *Status) {
	byPath, sessions := n.watchers()
	total := 0
	for _, watching := range byPath {
		total += len(watching)
	}
	t.line("%d connections watching %d paths", sessions, len(byPath))
	t.line("Total watches:%d", total)
}

func (n *Node) wchc(t *text, _ *Status) {
	for _, listing := range n.replica.Watches().List() {
		t.line("%#x", uint64(listing.Watcher.(*replica.Conn).Session()))
		t.paths(listing.Paths)
	}
	t.line("")
}

func (n *Node) wchp(t *text, _ *Status) {
	byPath, _ := n.watchers()
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		t.line("%s", printable(path))
		for _, session := range byPath[path] {
			t.line("\t%#x", uint64(session))
		}
	}
	t.line("")
}
