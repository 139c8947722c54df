package words

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/replica"
)

func (t *text) cons() { t.listClients(true) }

func (t *text) crst() {
	t.conns.ResetEach()
	t.line("Connection stats reset.")
}

func (t *text) listClients(detail bool) {
	for _, c := range t.conns.Describe() {
		// The digit in brackets is 1 for a connection that is being read.
		reading, session := 0, ""
		if c.Greeted {
			reading = 1
		}
		if detail && c.Session != 0 {
			session = fmt.Sprintf(",sid=%#x,lop=%s,est=%d,to=%d,lcxid=%#x,lzxid=%#x,lresp=%d,llat=%d,minlat=%d,avglat=%d,maxlat=%d",
				uint64(c.Session), abbreviate(c.LastOp), c.Since.UnixMilli(), c.Timeout.Milliseconds(),
				c.LastXid, uint64(c.LastZxid), max(c.LastReply.UnixMilli(), 0), c.LastLatency.Milliseconds(),
				c.Latency.Min.Milliseconds(), c.Latency.Mean().Milliseconds(), c.Latency.Max.Milliseconds())
		}
		t.line(" /%v[%d](queued=%d,recved=%d,sent=%d%s)", c.Addr, reading, c.Queued, c.Received, c.Sent, session)
	}
	t.line("")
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

func (t *text) dump() {
	tree := t.replica.Tree()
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
	for _, c := range t.conns.Describe() {
		t.line("\tip: /%v sessionId: %#x since: %s", c.Addr, uint64(c.Session), c.Since.Format(time.RFC3339))
	}
}

func (t *text) paths(paths []string) {
	for _, path := range paths {
		t.line("\t%s", printable(path))
	}
}

// watchers returns the sessions that watch each path, and how many watch at all.
func (t *text) watchers() (byPath map[string][]int64, sessions int) {
	byPath = map[string][]int64{}
	listings := t.replica.Watches().List()
	for _, listing := range listings {
		for _, path := range listing.Paths {
			byPath[path] = append(byPath[path], listing.Watcher.(*replica.Conn).Session())
		}
	}
	return byPath, len(listings)
}

func (t *text) wchs() {
	byPath, sessions := t.watchers()
	total := 0
	for _, watching := range byPath {
		total += len(watching)
	}
	t.line("%d connections watching %d paths", sessions, len(byPath))
	t.line("Total watches:%d", total)
}

func (t *text) wchc() {
	for _, listing := range t.replica.Watches().List() {
		t.line("%#x", uint64(listing.Watcher.(*replica.Conn).Session()))
		t.paths(listing.Paths)
	}
	t.line("")
}

func (t *text) wchp() {
	byPath, _ := t.watchers()
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		t.line("%s", printable(path))
		for _, session := range byPath[path] {
			t.line("\t%#x", uint64(session))
		}
	}
	t.line("")
}
