package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/openfiles"
	"github.com/zkd/zkd/internal/version"
	"github.com/zkd/zkd/internal/zab"
)

func (t *text) isro() {
	switch {
	case t.ReadOnly:
		t.WriteString("ro")
	case t.Serving:
		t.WriteString("rw")
	default:
		t.WriteString("null")
	}
}

func (t *text) srvr() {
	t.banner()
	t.summary()
}

func (t *text) stat() {
	t.banner()
	t.line("Clients:")
	t.listClients(false)
	t.summary()
}

func (t *text) srst() {
	t.conns.ResetTotal()
	t.line("Server stats reset.")
}

func (t *text) banner() {
	t.line("Zookeeper version: %s", version.Banner())
	if t.ReadOnly {
		t.line("READ-ONLY mode; serving only read-only clients")
	}
}

func (t *text) summary() {
	zxid := t.Applied
	if t.Mode == "leader" { // monitors read the epoch from it
		zxid = max(zxid, zab.MakeZxid(t.Quorum.Epochs.Current, 0))
	}
	t.line("Latency min/avg/max: %d/%s/%d", t.Latency.Min.Milliseconds(), decimalMillis(t.Latency.Mean()), t.Latency.Max.Milliseconds())
	t.line("Received: %d", t.Received)
	t.line("Sent: %d", t.Sent)
	t.line("Connections: %d", t.Connections)
	t.line("Outstanding: %d", t.Outstanding)
	t.line("Zxid: %#x", uint64(zxid))
	t.line("Mode: %s", t.Mode)
	t.line("Node count: %d", t.nodeCount())
	if t.Mode == "leader" {
		t.line("Proposal sizes last/min/max: %d/%d/%d", t.Proposals.Last, t.Proposals.Min, t.Proposals.Max)
	}
}

// nodeCount counts the root twice, as Apache does.
func (t *text) nodeCount() int { return t.Tree.Nodes + 1 }

// decimalMillis always has a decimal point, as a Java double does.
func decimalMillis(d time.Duration) string {
	digits := strings.TrimRight(strconv.FormatFloat(d.Seconds()*1000, 'f', 4, 64), "0")
	if strings.HasSuffix(digits, ".") {
		return digits + "0"
	}
	return digits
}

func (t *text) mntr() {
	word := func(key, value string) { t.line("zk_%s\t%s", key, value) }
	number := func(key string, value int64) { word(key, fmt.Sprint(value)) }
	word("version", version.Banner())
	word("server_state", t.Mode)
	word("avg_latency", decimalMillis(t.Latency.Mean()))
	number("min_latency", t.Latency.Min.Milliseconds())
	number("max_latency", t.Latency.Max.Milliseconds())
	number("packets_received", int64(t.Received))
	number("packets_sent", int64(t.Sent))
	number("num_alive_connections", int64(t.Connections))
	number("outstanding_requests", int64(t.Outstanding))
	number("znode_count", int64(t.nodeCount()))
	number("watch_count", int64(t.Watches))
	number("ephemerals_count", int64(t.Tree.Ephemerals))
	number("global_sessions", int64(t.Tree.Sessions))
	number("approximate_data_size", t.Tree.DataBytes)
	number("uptime", t.Uptime.Milliseconds())
	number("cnt_fsynctime", int64(t.Fsyncs.Count))
	number("sum_fsynctime", t.Fsyncs.Sum.Milliseconds())
	if open, most, ok := openfiles.Count(); ok {
		number("open_file_descriptor_count", open)
		number("max_file_descriptor_count", most)
	}
	if t.member.Config().Replica.Standalone {
		return
	}
	word("peer_state", peerState(t.Mode))
	number("quorum_size", int64(len(t.Quorum.Membership.Voters())))
	if t.Mode != "leader" {
		number("leader_id", int64(t.Quorum.Leader))
		return
	}
	followers, observers := t.SyncedLearners()
	number("learners", int64(len(t.Quorum.Followers)))
	number("synced_followers", int64(followers))
	number("synced_observers", int64(observers))
	number("pending_syncs", int64(t.Quorum.Barriers))
	number("last_proposal_size", int64(t.Proposals.Last))
	number("min_proposal_size", int64(t.Proposals.Min))
	number("max_proposal_size", int64(t.Proposals.Max))
}

func peerState(mode string) string {
	switch mode {
	case "leader":
		return "leading - broadcast"
	case "follower":
		return "following - broadcast"
	case "observer":
		return "observing - broadcast"
	}
	return "looking - election"
}
