//go:build compat

package devtools

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

var screenshot = flag.String("screenshot", "", "write a picture of the page to this file, as for docs/dev.png")

func TestPage(t *testing.T) {
	t.Parallel()
	port := procs.Ports(t, 4)
	addr := func(id int) string { return fmt.Sprint("127.0.0.1:", port+id-1) }
	url := "http://" + addr(4)
	procs.Launch(t, "zkd dev", procs.Command(t, "dev", "--port", fmt.Sprint(port), "--control", addr(4))).WaitOutput(url)
	b := startBrowser(t)
	b.post("/url", object{"url": url})
	b.awaitText("#health", "3 of 3 serving")
	card := func(id int) string { return fmt.Sprint("#member-", id) }
	idOf := func(selector string) int {
		b.await(selector)
		return evaluate[int](b, "+document.querySelector(arguments[0]).id.slice(-1)", selector)
	}

	// A follower misses some writes, so that the next leader has a diff to send it.
	old, behind := idOf(".member.leader"), idOf(".member.follower")
	next := 1 + 2 + 3 - old - behind
	b.click(card(behind) + " [data-action=isolate]")
	b.await(card(behind) + ".not-serving")
	conn := procs.Connect(t, addr(next))
	create := func(path, data string, flags int32) {
		_, err := conn.Create(path, []byte(data), flags, zk.WorldACL(zk.PermAll))
		require.NoError(t, err)
	}
	create("/app", "", 0)
	create("/app/config", `{"level": "debug"}`, 0)
	create("/app/workers", "", 0)
	create("/app/workers/a", "10.0.0.7:9000", zk.FlagEphemeral)
	b.awaitText("#tree", "10.0.0.7:9000")

	b.click(card(old) + " [data-action=crash]")
	b.await(card(old) + ".stopped")
	b.awaitText("#health", "no quorum")
	b.click("#heal")
	require.Equal(t, next, idOf(".member.leader"))
	require.Equal(t, "leader", procs.Mode(addr(next)))
	b.awaitText("#syncs", fmt.Sprintf("Member %d synced with %d by DIFF: 5 txns", behind, next))
	requireFsyncBeforeAck(b, behind)
	if *screenshot != "" {
		b.awaitText("#sessions", fmt.Sprint("on ", next))
		require.NoError(t, os.WriteFile(*screenshot, send[[]byte](b, http.MethodGet, b.await("body")+"/screenshot", object{}), 0o644))
	}

	// With a quorum left, a crash alone brings a new leader.
	b.click(card(old) + " [data-action=restart]")
	b.awaitText("#health", "3 of 3 serving")
	b.click(card(next) + " [data-action=crash]")
	b.await(card(next) + ".stopped")
	third := idOf(".member.leader")
	follower := 1 + 2 + 3 - next - third
	require.Equal(t, "leader", procs.Mode(addr(third)))
	b.awaitText("#episodes", fmt.Sprint("crash ", next))
	b.awaitText("#syncs", fmt.Sprintf("Member %d synced with %d by", follower, third))
	requireFsyncBeforeAck(b, follower)

	b.awaitText("#sessions", "away") // its client knows only the crashed member
	b.click("#sessions [data-action=expire]")
	b.awaitText("#sessions", "No client has a session")
	b.awaitText("#tree-note", "3 nodes")

	const markup = "<img src=x>"
	conn = procs.Connect(t, addr(third))
	create("/"+markup, "<b>\u202e"+markup, zk.FlagEphemeral)
	b.awaitText("#tree", `<b>\u{202e}`+markup)
	b.awaitText("#sessions", "/"+markup)
	require.Zero(t, evaluate[int](b, "document.querySelectorAll('img, #tree b').length"))
	require.Empty(t, b.complaints())
}

func requireFsyncBeforeAck(b *browser, member int) {
	b.t.Helper()
	type rect struct{ Left, Right, Top float64 }
	box := func(what string) rect {
		selector := fmt.Sprintf(`#timeline [data-member="%d"][data-what=%q] rect`, member, what)
		b.await(selector)
		return evaluate[rect](b, "[...document.querySelectorAll(arguments[0])].at(-1).getBoundingClientRect().toJSON()", selector)
	}
	fsync, ack := box("log synced"), box("NEWLEADER acknowledged")
	require.Equal(b.t, fsync.Top, ack.Top, "one lane")
	require.Less(b.t, fsync.Left, fsync.Right)
	require.Less(b.t, fsync.Right, ack.Left)
}
