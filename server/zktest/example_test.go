package zktest_test

import (
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkd/zkd/server/zktest"
)

// Examples have no testing.T, so they use a Cluster and drop its errors. A test would call
// zktest.Start(t, ...), whose controls return none.

// Does my code survive an expiry?
func Example_expiry() {
	c, _ := zktest.Launch(zktest.Members(3))
	defer c.Close()
	conn, _, _ := zk.Connect(c.Addrs(), time.Minute)
	defer conn.Close()
	_, _ = conn.Create("/me", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
	_, _, watch, _ := conn.ExistsW("/config")

	_ = c.ExpireSession(conn.SessionID())

	fmt.Println(c.Dump())
	fmt.Println((<-watch).Err)
	// Output:
	// map[] <nil>
	// zk: session has been expired by the server
}

// Does it survive a change of leader?
func Example_leaderChange() {
	c, _ := zktest.Launch(zktest.Members(3))
	defer c.Close()
	conn, _, _ := zk.Connect(c.Addrs(), time.Minute)
	defer conn.Close()
	_, _ = conn.Create("/me", []byte("here"), zk.FlagEphemeral, zk.WorldACL(zk.PermAll))

	old, _ := c.Leader()
	_ = c.Crash(old)

	member, _ := c.MemberOf(conn.SessionID())
	fmt.Println("served by another:", member != old)
	fmt.Println(c.Dump())
	// Output:
	// served by another: true
	// map[/me:here] <nil>
}

// Does it survive a write that was applied, but never answered?
func Example_lostReply() {
	c, _ := zktest.Launch()
	defer c.Close()
	worker, _ := c.Client("worker")
	_, _ = c.Once(zktest.Match{Client: "worker", Op: zktest.OpCreate}, zktest.LoseReply())

	conn, _, _ := zk.Connect(worker.Addrs(), time.Minute)
	defer conn.Close()
	_, err := conn.Create("/job-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll))

	fmt.Println(err)
	fmt.Println(c.Dump())
	// Output:
	// zk: connection closed
	// map[/job-0000000000:] <nil>
}

// Does it survive the loss of the quorum?
func Example_lostQuorum() {
	c, _ := zktest.Launch(zktest.Members(3))
	defer c.Close()
	conn, _, _ := zk.Connect(c.Addrs(), time.Minute)
	defer conn.Close()
	_, _ = conn.Create("/me", []byte("here"), zk.FlagEphemeral, zk.WorldACL(zk.PermAll))

	_ = c.Isolate(1, 2, 3)
	_, _, err := conn.Get("/me")
	fmt.Println("served without a quorum:", err == nil)
	_ = c.Heal()

	_, err = c.MemberOf(conn.SessionID())
	fmt.Println("back in its session:", err == nil)
	// Output:
	// served without a quorum: false
	// back in its session: true
}

func ExampleCluster_AwaitTree() {
	c, _ := zktest.Launch()
	defer c.Close()
	conn, _, _ := zk.Connect(c.Addrs(), time.Minute)
	defer conn.Close()
	go func() { _, _ = conn.Create("/ready", []byte("yes"), 0, zk.WorldACL(zk.PermAll)) }()

	fmt.Println(c.AwaitTree(func(tree zktest.Tree) bool { return tree["/ready"] == "yes" }))
	// Output: map[/ready:yes] <nil>
}

func ExampleCluster_HoldAt() {
	c, _ := zktest.Launch(zktest.Members(3))
	defer c.Close()
	_ = c.Stop(3)
	_ = c.Seed(zktest.Tree{"/missed": "1"})

	hold, _ := c.HoldAt(3, zktest.LogSynced)
	_ = c.Restart(3)
	_ = c.Await(hold)

	disk, _ := c.Disk(3)
	tree, _ := c.DumpMember(3)
	fmt.Println("on disk:", disk.Tree)
	fmt.Println("in the tree:", tree)
	// Output:
	// on disk: map[/missed:1]
	// in the tree: map[]
}
