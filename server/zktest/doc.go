// Package zktest runs real ZooKeeper ensembles inside a test, with control over
// every failure.
//
//	e := zktest.Start(t, zktest.Members(3)) // serving on return; closed by t.Cleanup
//	conn, _, _ := zk.Connect(e.Addrs(), 10*time.Second)
//	conn.Create("/me", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
//	e.ExpireSession(conn.SessionID()) // returns once /me is gone on every live member
//
// [Explore] needs no such guess: given a program's happy path, it tries every
// fault at every request, and reports those that break it.
//
// Each control returns when its effect holds, so no test needs a sleep. If the
// effect does not come, an [Ensemble] fails the test and says what it was
// waiting for. A [Cluster] has the same controls and returns errors instead,
// for TestMain and for goroutines other than the test's.
//
// Members are numbered from 1. They keep their data on disks in memory, which
// survive restarts and know what was fsynced. With [Bubble] an ensemble
// runs inside testing/synctest.
package zktest
