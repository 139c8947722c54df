package tree

import (
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/zkd/zkd/internal/wire/wiretest"
)

// Each image has a header to match, so that only its shape can be refused.
func TestLoaderRefusesEveryUnsoundShape(t *testing.T) {
	change := func(path string, edit func(*body)) func(*Tree) {
		return func(tree *Tree) {
			n, _ := tree.Lookup(path)
			tree.remove(&n)
			edit(&n.body)
			tree.insert(&n)
		}
	}
	add := func(path string) func(*Tree) {
		return func(tree *Tree) {
			n, _ := tree.Lookup("/a/b")
			n.path = path
			tree.insert(&n)
		}
	}
	for want, damage := range map[string]func(*Tree){
		"":                                   func(*Tree) {},
		`"/" counts 6 children and has 5`:    change("/", func(b *body) { b.children++ }),
		`"/a" counts 0 children and has 1`:   change("/a", func(b *body) { b.children-- }),
		`"/zz" counts 1 children and has 0`:  change("/zz", func(b *body) { b.children++ }),
		`"/a/b": its parent is ephemeral`:    change("/a", func(b *body) { b.kind, b.tenure = Ephemeral, 1 }),
		`"/a/b": it cannot be of kind 3`:     change("/a/b", func(b *body) { b.kind = TTL }),
		`"/": it cannot be of kind 2`:        change("/", func(b *body) { b.kind = Container }),
		"session 0xffffffffffffffff is not ": change("/a/b", func(b *body) { b.kind, b.tenure = Ephemeral, -1 }),
		`"/a-c/b": its parent is missing`:    add("/a-c/b"),
		`"/b/b": its parent is missing`:      add("/b/b"),
		`"/a/.": the path is malformed`:      add("/a/."),
	} {
		l := newLeader(t, allRules())
		l.must(Mkdir("/a"), Mkdir("/a-b"), Mkdir("/a-b/c"), Mkdir("/a/b"), Mkdir("/a0"), Mkdir("/zz"))
		damage(l.tree)
		_, err := load(blocksOf(l.tree))
		if want == "" {
			require.NoError(t, err)
			continue
		}
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, l.tree.Check(), want)
	}
}
