package control

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zkd/zkd/server/zktest"
)

type listing struct {
	Total int    `json:"total"`
	Nodes []node `json:"nodes"`
}

// node has Text if its data is UTF-8, and otherwise Base64.
type node struct {
	Path   string  `json:"path"`
	Size   int     `json:"size"`
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

func nodeOf(path, data string, maxData int) node {
	n, shown := node{Path: path, Size: len(data)}, data[:min(len(data), maxData)]
	if !utf8.ValidString(data) {
		n.Base64 = []byte(shown)
		return n
	}
	shown = strings.ToValidUTF8(shown, "") // the cut may have split a character
	n.Text = &shown
	return n
}

func (a *api) getTree(r *http.Request, _ nothing) (listing, error) {
	limit, errLimit := queryCount(r, "limit", math.MaxInt)
	maxData, errMaxData := queryCount(r, "maxData", math.MaxInt)
	if err := errors.Join(errLimit, errMaxData); err != nil {
		return listing{}, err
	}
	tree, err := a.dump(r)
	if err != nil {
		return listing{}, err
	}
	root := strings.TrimSuffix(r.URL.Query().Get("under"), "/")
	maps.DeleteFunc(tree, func(path, _ string) bool { return path != root && !strings.HasPrefix(path, root+"/") })
	paths := slices.SortedFunc(maps.Keys(tree), depthFirst)
	nodes := convert(paths[:min(limit, len(paths))], func(path string) node { return nodeOf(path, tree[path], maxData) })
	return listing{len(paths), nodes}, nil
}

func (a *api) dump(r *http.Request) (zktest.Tree, error) {
	member := r.URL.Query().Get("member")
	if member == "" {
		return whileAsked(r, a.cluster.Dump)
	}
	id, err := a.resolve(r, member)
	if err != nil {
		return nil, err
	}
	return a.cluster.DumpMember(id)
}

// depthFirst puts /a/b before /a-b, as the order of bytes would not.
func depthFirst(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// seedTree takes what getTree gives, and ignores its counts.
func (a *api) seedTree(_ *http.Request, in listing) (nothing, error) {
	tree := zktest.Tree{}
	for _, n := range in.Nodes {
		if tree[n.Path] = string(n.Base64); n.Text == nil {
			continue
		}
		if n.Base64 != nil {
			return nothing{}, invalid("the node %q has both text and base64", n.Path)
		}
		tree[n.Path] = *n.Text
	}
	return nothing{}, a.cluster.Seed(tree)
}
