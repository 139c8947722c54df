package zktest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/wire"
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
			return fmt.Errorf("%q is not a valid path", path)
		}
		for ; path != "" && !paths[path]; path = path[:strings.LastIndexByte(path, '/')] {
			paths[path] = true
		}
	}
	var refused error
	err := c.throughLog(func(r *replica.Replica) {
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			data, given := nodes[path]
			code := wire.NodeExists
			if !r.Tree().Has(path) {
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
func (c *Cluster) Dump() (Tree, error) {
	leader, all, err := c.awaitLeader()
	if err != nil {
		return nil, err
	}
	return c.DumpMember(all.freshest(leader).id)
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
