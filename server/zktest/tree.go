package zktest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/tree"
)

// Tree maps the paths of nodes to their data.
type Tree map[string]string

// Seed is [Ensemble.Seed], with an error in place of a failed test.
func (c *Cluster) Seed(nodes Tree) error {
	paths := map[string]bool{}
	for path := range nodes {
		if !tree.ValidPath(path) {
			return misuse("%q is not a valid path", path)
		}
		for ; path != "" && !paths[path]; path = path[:strings.LastIndexByte(path, '/')] {
			paths[path] = true
		}
	}
	var refused error
	err := c.throughLog(func(r *replica.Replica) {
		// A follower may have acknowledged a delete that the leader's tree does not show yet.
		status := r.Status()
		lags := status.Applied < status.Quorum.Proposed
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			data, given := nodes[path]
			code := wire.NodeExists
			if lags || !r.Tree().Has(path) {
				code = r.Write(wire.OpCreate, wire.CreateRequest{Path: path, Data: []byte(data), ACL: wire.OpenACL()}.Append(nil))
			}
			if code == wire.NodeExists && given {
				code = r.Write(wire.OpSetData, wire.SetDataRequest{Path: path, Data: []byte(data), Version: wire.AnyVersion}.Append(nil))
			}
			if refused = nil; code != wire.OK && code != wire.NodeExists {
				refused = fmt.Errorf("writing %q: %v", path, code)
				return
			}
		}
	})
	return cmp.Or(err, refused)
}

// Dump is [Ensemble.Dump], with an error in place of a failed test.
func (c *Cluster) Dump() (Tree, error) { return c.AwaitTree(func(Tree) bool { return true }) }

// AwaitTree is [Ensemble.AwaitTree], with an error in place of a failed test.
func (c *Cluster) AwaitTree(test func(Tree) bool) (nodes Tree, err error) {
	var seen zab.Zxid
	var missing string
	err = c.await(func() string {
		all := c.look()
		leader := all.leader()
		if leader == nil {
			return "a leader"
		}
		fresh := all.freshest(leader)
		if missing != "" && fresh.Applied == seen {
			return missing
		}
		var tentative bool
		fresh.node.Inspect(func(r *replica.Replica) {
			nodes, seen, tentative = dump(r.Tree()), r.Status().Applied, !r.Status().Serving
		})
		// A hush keeps news from all clients, and the test must not hear it first.
		if missing = ""; tentative || c.gate.isHushed() {
			return "the ensemble to serve"
		}
		if !test(nodes) {
			missing = "the tree to pass the test; it is " + nodes.summary()
		}
		return missing
	})
	return nodes, err
}

func (t Tree) summary() string {
	return listSome(slices.Sorted(maps.Keys(t)), 20, func(path string) string { return quotePath(path) + ": " + quoteData([]byte(t[path])) })
}

// DumpMember is [Ensemble.DumpMember], with an error in place of a failed test.
func (c *Cluster) DumpMember(id int) (nodes Tree, err error) {
	n, err := c.running(id)
	if err != nil {
		return nil, err
	}
	n.Inspect(func(r *replica.Replica) { nodes = dump(r.Tree()) })
	return nodes, nil
}

func dump(t *tree.Tree) Tree {
	nodes := Tree{}
	for n := range t.Walk() {
		if n.Path != "/" && !isUnder(n.Path, "/zookeeper") {
			nodes[n.Path] = string(n.Data)
		}
	}
	return nodes
}

// isUnder reports whether path is root or lies below it.
func isUnder(path, root string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
