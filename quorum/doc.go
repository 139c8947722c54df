// Package quorum is Zab, ZooKeeper's atomic broadcast, as a pure state machine.
//
// A [Node] owns no goroutine, socket, file or clock. Its caller reports what
// happened ([Node.LinkUp], [Node.LinkDown], [Node.Receive], [Node.Written],
// [Node.Tick]) and then carries out, in order, each [Effect] that [Node.Next]
// returns, until it returns nil. The same inputs give the same effects.
// Whatever goes in between two such rounds is batched: one append, one
// message per peer. The counter example is a whole caller, with its disk.
//
// # The protocol
//
// The members agree on one history of entries, which each applies to its
// application: in zkd, the tree of znodes. An entry is chosen once a quorum holds it
// durably under the present leader, and is then never lost: any two quorums share a
// member, so every later leader meets a copy. A member has committed an entry once it
// knows that it is chosen, and has it on its own disk.
//
// A leader's term is an epoch, and has four parts:
//
//  1. Election. The members nominate the one with the greatest current epoch, and
//     among those the longest log. (election.go)
//  2. Discovery. The nominee takes a new epoch. A quorum promises to follow no lower
//     one, which stops every earlier leader, and shows that none of its members is
//     ahead. The nominee's log is now the epoch's starting history. (leader.go)
//  3. Sync. Each follower makes its log equal to that history, then stores the epoch
//     as its current one, applies the entries, and acknowledges NEWLEADER. With a
//     quorum of those the leader is established, and the history is chosen. (sync.go)
//  4. Broadcast. The leader proposes entries, and commits each once a quorum has it
//     on disk. (broadcast.go)
//
// In ZooKeeper's words a follower sends FOLLOWERINFO, is offered the epoch by LEADERINFO,
// promises it by ACKEPOCH, gets its diff and NEWLEADER, and may serve after UPTODATE.
//
// When a follower acknowledges NEWLEADER, its durable log and its application
// both hold the whole diff, that is, all that it lacked. The diff may not be chosen yet,
// so the application's state is tentative until [Confirm] or [Rollback].
//
// Labels in brackets, such as (F6) and (D7), name the steps in docs/sync.md, and
// docs/glossary.md has the words that ZooKeeper lacks.
package quorum
