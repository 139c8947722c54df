package tree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
)

func (l *leader) usage(path string) string { return string(l.get(QuotaFolder(path) + statsName).Data) }

func TestUsageFollowsTheSubtree(t *testing.T) {
	l := newLeader(t, Rules{})
	l.must(Create("/q", "ab", 0), Create("/q/a", "cde", 0), Create("/q-neighbour", "fgh", 0))
	l.must(SetQuota("/q", "count=1,bytes=1=;countHardLimit=1")...)
	require.Equal(t, "count=2,bytes=5", l.usage("/q"))
	counted := l.get(QuotaFolder("/q") + statsName).Stat

	l.must(Create("/q/a/e", "0123456789", wire.ModeEphemeral), SetData("/q-neighbour", "", -1))
	require.Len(t, l.do(SetData("/q", "", -1)).Events, 1, "bookkeeping fires nothing")
	require.Equal(t, "count=3,bytes=13", l.usage("/q"), "and without enforceQuota nothing is refused")
	l.close(1)
	l.drain()
	require.Equal(t, "count=2,bytes=3", l.usage("/q"))
	require.Equal(t, counted, l.get(QuotaFolder("/q")+statsName).Stat)
}

func TestHardLimits(t *testing.T) {
	l := newLeader(t, allRules())
	l.must(append(SetQuota("/q", "count=1,bytes=1=;byteHardLimit=5;countHardLimit=2"), Mkdir("/q"))...)
	require.Equal(t, wire.QuotaExceeded, l.do(SetData("/q", "123456", 9)).Code, "outranks BadVersion")
	l.must(SetData("/q", "12345", -1))

	l.write(1, Mkdir("/q/a"))
	require.Equal(t, wire.QuotaExceeded, l.do(Mkdir("/q/b")).Code, "an outstanding create counts")
	require.Equal(t, wire.NodeExists, l.do(Mkdir("/q/a")).Code)

	l.must(Delete("/q/a", -1), Multi(Mkdir("/q/a"), Mkdir("/q/b")))
	require.Equal(t, "count=3,bytes=5", l.usage("/q"), "each part is judged by the usage before the multi")

	l.must(Delete(QuotaFolder("/q")+limitsName, -1), Mkdir("/q/c"))
	require.Equal(t, "count=3,bytes=5", l.usage("/q"))
}

func TestOnlyTheInnermostQuotaCounts(t *testing.T) {
	l := newLeader(t, allRules())
	l.must(Mkdir("/q"), Mkdir("/q/in"))
	l.must(SetQuota("/q", "countHardLimit=2")...)
	l.must(SetQuota("/q/in", "not a limit at all")[1:]...)
	l.must(Mkdir("/q/in/a"))
	require.Equal(t, "count=2,bytes=0", l.usage("/q"))
	require.Equal(t, "count=2,bytes=0", l.usage("/q/in"))
}

func TestPlanningDoesNotCopyAQuotaFoldersData(t *testing.T) {
	l := newLeader(t, allRules())
	l.must(Create(QuotaFolder("/q"), strings.Repeat("x", 1000), 0))
	folder := QuotaFolder("/q")
	require.Zero(t, testing.AllocsPerRun(1, func() { l.planner.future.node(folder) }))
}

func TestUsageForeseesAnOutstandingClose(t *testing.T) {
	ephemeral := func(path, data string) wire.Part { return Create(path, data, wire.ModeEphemeral) }
	stats := QuotaFolder("/zz") + statsName
	for name, c := range map[string]struct{ before, after []wire.Part }{
		"a quota that starts after it": {after: SetQuota("/zz", "")},
		"an inner quota that ends with it": {before: append(SetQuota("/zz", ""),
			Mkdir(QuotaFolder("/zz/in")), ephemeral(QuotaFolder("/zz/in")+limitsName, ""), Mkdir(QuotaFolder("/zz/in")+statsName))},
	} {
		l := newLeader(t, allRules())
		l.must(Mkdir("/zz"), Mkdir("/zz/in"), ephemeral("/zz/in/a", "1"), ephemeral("/zz/again", "22"))
		l.must(c.before...)
		l.write(1, Multi(Delete("/zz/again", -1), ephemeral("/zz/again", "333")))
		l.close(1)
		for _, q := range c.after {
			l.write(2, q)
		}
		foreseen := l.planner.future.node(stats).text
		l.drain()
		require.Equal(t, l.usage("/zz"), foreseen, name)
	}
}
