package bench

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
)

// Each crowd asks for several times this much, and a server that goes past it dies.
const crowdMemory = "-d 1572864" // KiB

// BenchmarkCrowds holds a standalone server to docs/limits.md, under a cap of 1.5 GiB on its memory.
// It prints rows of: crowd, peak resident MiB, the longest that a bystander's write took in
// milliseconds, and the seconds in all.
func BenchmarkCrowds(b *testing.B) {
	crowd(b, "unread", "1,000 leave a reply of 12 MB unread", func(c *cluster) func() {
		list := longList(c)
		return func() { neverRead(c, 1000, list) }
	})
	crowd(b, "lists", "200 read a reply of 12 MB", func(c *cluster) func() {
		list := longList(c)
		return func() { callTogether(c, 200, list) }
	})
	crowd(b, "pipelines", "3,000 leave 20 replies of 100 kB unread", func(c *cluster) func() {
		require.NoError(c.b, open(c.b, c.Addrs()[0]).call(set("/p0", 100_000)))
		return func() { neverRead(c, 3000, slices.Repeat(get("/p0", false), 20)) }
	})
	crowd(b, "writes", "4,000 write 1 MB", func(c *cluster) func() {
		return func() { callTogether(c, 4000, set("/p0", 1_000_000)) }
	})
	crowd(b, "events", "600 leave 10 MB of events unread", deafWatchers)
	crowd(b, "words", "4 ask wchp about 1,000,000 watches", listWatches)
}

// crowd measures the function that prepare returns.
func crowd(b *testing.B, name, description string, prepare func(*cluster) func()) {
	b.Run(name, func(b *testing.B) {
		c := &cluster{Ensemble: newEnsemble(b, procs.Zkd, 1), b: b}
		m := c.Members[0]
		m.Ulimit = crowdMemory
		m.Configure("4lw.commands.whitelist=*")
		c.Start()
		bystander := open(b, m.Addr)
		require.NoError(b, bystander.call(create("/p0", persistent)))
		run := prepare(c)

		var over atomic.Bool
		var group sync.WaitGroup
		var stall float64
		var failure error
		group.Go(func() {
			for ; failure == nil && !over.Load(); time.Sleep(5 * time.Millisecond) {
				stall = max(stall, millis(func() { failure = bystander.call(set("/", valueBytes)) }))
			}
		})
		took := millis(func() {
			defer group.Wait()
			defer over.Store(true)
			run()
		})
		require.NoError(b, failure)
		fmt.Printf("| %-50s | %8s | %8s | %8s |\n", description, number(memory(b, m, "VmHWM")), number(stall), number(took/1000))
	})
}

func longList(c *cluster) (request []byte) {
	c.each(200_000, func(i int) []byte { return create(fmt.Sprintf("/p0/%056d", i), persistent) })
	return wire.AppendRequest(nil, 0, wire.OpGetChildren, wire.ReadRequest{Path: "/p0"}.Append(nil))
}

// neverRead returns when the server has begun to close the connections that do not read.
func neverRead(c *cluster, clients int, requests []byte) {
	for _, s := range openMany(c.b, c.Addrs(), clients) {
		_, err := s.conn.Write(requests)
		require.NoError(c.b, err)
	}
	c.Members[0].Process().WaitOutput("closing a client's connection")
}

// callTogether keeps no copy of the request or the replies, which would take gigabytes.
func callTogether(c *cluster, clients int, request []byte) {
	inParallel(c.b, openMany(c.b, c.Addrs(), clients), func(_ int, s *session) error {
		_ = s.conn.SetDeadline(time.Now().Add(5 * procs.Patience))
		if _, err := s.conn.Write(request); err != nil {
			return err
		}
		prefix, err := s.in.Peek(20)
		if err != nil {
			return err
		}
		if reply, _ := wire.ParseReply(prefix[4:]); reply.Code != wire.OK {
			return fmt.Errorf("the server answered %v", reply.Code)
		}
		length := wire.NewReader(prefix)
		_, err = s.in.Discard(4 + int(length.Int32()))
		return err
	})
}

func deafWatchers(c *cluster) func() {
	writer, path := open(c.b, c.Addrs()[0]), "/p0/"+strings.Repeat("x", 1000)
	require.NoError(c.b, writer.call(create(path, persistent)))
	watch := wire.AppendRequest(nil, 0, wire.OpAddWatch, wire.AddWatchRequest{Path: "/p0", Mode: wire.WatchRecursive}.Append(nil))
	for _, s := range openMany(c.b, c.Addrs(), 600) {
		require.NoError(c.b, s.call(watch))
	}
	return func() {
		_, err := writer.pipeline(inFlight, upTo(10_000, func(int) []byte { return set(path, 0) }))
		require.NoError(c.b, err)
	}
}

func listWatches(c *cluster) func() {
	_, err := open(c.b, c.Addrs()[0]).pipeline(inFlight, upTo(1_000_000, func(i int) []byte {
		return wire.AppendRequest(nil, 0, wire.OpAddWatch, wire.AddWatchRequest{Path: fmt.Sprint("/watched/", i)}.Append(nil))
	}))
	require.NoError(c.b, err)
	return func() {
		inParallel(c.b, make([]*session, 4), func(int, *session) error {
			answer, err := askSlowly(c.Addrs()[0], "wchp")
			if err == nil && answer < 1_000_000 {
				err = fmt.Errorf("the answer has only %d bytes", answer)
			}
			return err
		})
	}
}

// askSlowly sends a four-letter word, with more patience than a monitor has, and counts the answer's bytes.
func askSlowly(addr, word string) (int64, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(procs.Patience))
	if _, err := io.WriteString(conn, word); err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, conn)
}
