package node

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/version"
	"github.com/zkd/zkd/internal/zab"
)

func (n *Node) isro(t *text, s *Status) {
	switch {
	case s.ReadOnly:
		t.WriteString("ro")
	case s.Serving:
		t.WriteString("rw")
	default:
		t.WriteString("null")
	}
}

func (n *Node) srvr(t *text, s *Status) {
	t.banner(s)
	t.summary(s)
}

func (n *Node) stat(t *text, s *Status) {
	t.banner(s)
	t.line("Clients:")
	n.listClients(t, false)
	t.summary(s)
}

func (n *Node) srst(t *text, _ *Status) {
	n.traffic.update(func(t *Traffic) { *t = Traffic{} })
	t.line("Server stats reset.")
}

func (t *text) banner(s *Status) {
	t.line("Zookeeper version: %s", version.Banner())
	if s.ReadOnly {
		t.line("READ-ONLY mode; serving only read-only clients")
	}
}

func (t *text) summary(s *Status) {
	zxid := s.Applied
	if s.Mode == "leader" { // monitors read the epoch from it
		zxid = max(zxid, zab.MakeZxid(s.Quorum.Epochs.Current, 0))
	}
	t.line("Latency min/avg/max: %d/%s/%d", s.Latency.Min.Milliseconds(), decimalMillis(s.Latency.Mean()), s.Latency.Max.Milliseconds())
	t.line("Received: %d", s.Received)
	t.line("Sent: %d", s.Sent)
	t.line("Connections: %d", s.Connections)
	t.line("Outstanding: %d", s.Outstanding)
	t.line("Zxid: %#x", uint64(zxid))
	t.line("Mode: %s", s.Mode)
	t.line("Node count: %d", s.nodeCount())
	if s.Mode == "leader" {
		t.line("Proposal sizes last/min/max: %d/%d/%d", s.Proposals.Last, s.Proposals.Min, s.Proposals.Max)
	}
}

// nodeCount counts the root twice, as Apache does.
func (s *Status) nodeCount() int { return s.Tree.Nodes + 1 }

// decimalMillis always has a decimal point, as a Java double does.
func decimalMillis(d time.Duration) string {
	digits := strings.TrimRight(strconv.FormatFloat(d.Seconds()*1000, 'f', 4, 64), "0")
	if strings.HasSuffix(digits, ".") {
		return digits + "0"
	}
	return digits
}

func (n *Node) mntr(t *text, s *Status) {
	word := func(key, value string) { t.line("zk_%s\t%s", key, value) }
	number := func(key string, value int64) { word(key, fmt.Sprint(value)) }
	word("version", version.Banner())
	word("server_state", s.Mode)
	word("avg_latency", decimalMillis(s.Latency.Mean()))
	number("min_latency", s.Latency.Min.Milliseconds())
	number("max_latency", s.Latency.Max.Milliseconds())
	number("packets_received", int64(s.Received))
	number("packets_sent", int64(s.Sent))
	number("num_alive_connections", int64(s.Connections))
	number("outstanding_requests", int64(s.Outstanding))
	number("znode_count", int64(s.nodeCount()))
	number("watch_count", int64(s.Watches))
	number("ephemerals_count", int64(s.Tree.Ephemerals))
	number("global_sessions", int64(s.Tree.Sessions))
	number("approximate_data_size", s.Tree.DataBytes)
	number("uptime", s.Uptime.Milliseconds())
	number("cnt_fsynctime", int64(s.Fsyncs.Count))
	number("sum_fsynctime", s.Fsyncs.Sum.Milliseconds())
	if open, most, ok := descriptors(); ok {
		number("open_file_descriptor_count", open)
		number("max_file_descriptor_count", most)
	}
	if n.cfg.Standalone {
		return
	}
	word("peer_state", peerState(s.Mode))
	number("quorum_size", int64(len(s.Quorum.Membership.Voters())))
	if s.Mode != "leader" {
		number("leader_id", int64(s.Quorum.Leader))
		return
	}
	followers, observers := s.SyncedLearners()
	number("learners", int64(len(s.Quorum.Followers)))
	number("synced_followers", int64(followers))
	number("synced_observers", int64(observers))
	number("pending_syncs", int64(s.Quorum.Barriers))
	number("last_proposal_size", int64(s.Proposals.Last))
	number("min_proposal_size", int64(s.Proposals.Min))
	number("max_proposal_size", int64(s.Proposals.Max))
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

// SyncedLearners counts the members that have synced with this leader.
func (s *Status) SyncedLearners() (followers, observers int) {
	for _, f := range s.Quorum.Followers {
		switch member, ok := s.Quorum.Membership.Find(f.ID); {
		case !ok || !f.Synced:
		case member.Observer:
			observers++
		default:
			followers++
		}
	}
	return followers, observers
}
