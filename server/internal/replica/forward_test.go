package replica

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

// proceed gives the client room, as a driver does when it is asked for some.
func (c *client) proceed(room int) {
	if c.room = room; c.wanting {
		c.wanting = false
		c.m.Proceed(c.conn)
	}
}

func TestReadsKeepTheirPlaceHoweverRoomComesAndGoes(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		c := running(t, 3).members[seed%3].connect()
		c.do(create("/a"))
		value, want := "first", []string{}
		for i := range 60 {
			switch rng.IntN(8) {
			case 0, 1:
				value = fmt.Sprint(i, strings.Repeat("x", rng.IntN(2)*2000))
				c.send(set("/a", value))
				want = append(want, "")
			case 2:
				c.send([]wire.Part{syncRoot(), wiretest.Read(wire.OpGetChildren, "/")}[rng.IntN(2)])
				want = append(want, "")
			case 3:
				c.m.c.settle()
			case 4:
				c.room = []int{0, 1000, 5000}[rng.IntN(3)]
				if rng.IntN(2) == 0 {
					c.proceed(c.room)
				}
			default:
				c.send(get("/a"))
				want = append(want, value)
			}
		}
		c.proceed(math.MaxInt)
		for i, value := range want {
			reply := c.reply()
			require.EqualValues(t, i+2, reply.Xid, "seed %d", seed)
			if value != "" {
				require.Equal(t, value, dataOf(reply), "seed %d, reply %d", seed, reply.Xid)
			}
		}
		require.Zero(t, c.conn.forwarded)
	}
}

func TestAWritePassesOnlySmallReads(t *testing.T) {
	large := strings.Repeat("x", maxExpected)
	for name, test := range map[string]struct {
		first, read wire.Part
		passes      bool
	}{
		"a small node":       {set("/a", ""), get("/a"), true},
		"a large node":       {set("/a", ""), get("/large"), false},
		"one about to be so": {set("/a", large), get("/a"), false},
		"a list":             {set("/a", ""), wiretest.Read(wire.OpGetChildren, "/"), false},
	} {
		t.Run(name, func(t *testing.T) {
			c := standalone(t).connect()
			c.do(create("/a"))
			c.do(wiretest.Create("/large", large, wire.ModePersistent))
			c.send(test.first, test.read, create("/last"))
			c.room = 0
			c.m.c.settle()
			require.Equal(t, test.passes, c.m.Tree().Has("/last"))
			require.Equal(t, test.passes, !c.wanting)
			c.proceed(math.MaxInt)
			c.m.c.settle()
			require.Len(t, c.frames, 3)
		})
	}
}

func TestAReadThatWaitsForRoomHasNoEffectYet(t *testing.T) {
	for _, read := range []wire.Part{
		watchData("/a"),
		wiretest.Watch(wire.OpGetChildren, "/"),
		wiretest.OnPath(wire.OpGetACL, "/a"),
		wiretest.As(wire.OpMultiRead, wiretest.Multi(get("/missing"))),
		wiretest.As(wire.OpMultiRead, wiretest.Multi(get("/a"))),
	} {
		c := standalone(t).connect()
		c.do(create("/a"))
		c.room = 22
		c.send(read)
		require.Empty(t, c.frames, "%v", read.Op)
		require.Zero(t, c.m.Watches().Count())
		c.proceed(math.MaxInt)
		require.Equal(t, wire.OK, c.reply().Code)
	}
}

func TestAWriteIsChargedForTheIdentitiesThatTravelWithIt(t *testing.T) {
	c := standalone(t).connect()
	c.do(wiretest.Auth("digest", strings.Repeat("x", 4000)+":"))
	c.send(create("/a"))
	_, bytes := c.conn.Queued()
	require.Greater(t, bytes, 4000)
}
