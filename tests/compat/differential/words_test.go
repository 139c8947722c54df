//go:build compat

package differential

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

// words compares what four-letter words say of the tree and its watches. It
// plays first, while no other scene has left any behind.
func words(s *stage) {
	c := s.connect()
	c.do(wiretest.Create(s.at("e"), "", wire.ModeEphemeral),
		wiretest.Watch(wire.OpGetData, s.at("e")), wiretest.Watch(wire.OpGetChildren, s.root))
	for _, w := range []struct{ word, part string }{
		{"ruok", `(?s).+`},
		{"isro", `(?s).+`},
		{"wchs", `(?s).+`},
		{"wchc", `(?s).+`},
		{"wchp", `(?s).+`},
		{"crst", `(?s).+`},
		{"srst", `(?s).+`},
		{"srvr", `Node count: .*\n`},
		{"mntr", `zk_znode_count\t.*\n`},
		{"mntr", `zk_watch_count\t.*\n`},
		{"mntr", `zk_ephemerals_count\t.*\n`},
		{"dump", `(?s)ephemeral nodes dump:.*Connections dump:`},
	} {
		answer, err := procs.Word(s.addr, w.word)
		require.NoError(s.t, err)
		answer = strings.ReplaceAll(answer, fmt.Sprintf("%#x", uint64(c.session.Session)), "SESSION")
		part := regexp.MustCompile(w.part).FindString(answer)
		require.NotEmpty(s.t, part, "%s gave %q", w.word, answer)
		s.logf("%s: %q", w.word, part)
	}
	c.close()
}
