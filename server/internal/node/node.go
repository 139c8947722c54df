// Package node puts a server together from its configuration: a member, its
// client connections and the four-letter words.
package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/logqueue"
	"github.com/zkd/zkd/server/internal/conns"
	"github.com/zkd/zkd/server/internal/member"
	"github.com/zkd/zkd/server/internal/words"
)

// Plan is the configuration of each part. A fixture puts in its own disk, clock
// and hooks before it starts the plan; package server starts it as it is.
type Plan struct {
	Member member.Config
	Conns  conns.Config
	Words  words.Config
}

// Node is a running server. Closing its member ends the other parts too.
type Node struct {
	*member.Member
	Conns *conns.Set
	Words words.Answerer
}

// Start runs the parts. It closes the plan's listeners if it fails.
func (p Plan) Start() (*Node, error) {
	p.Member.Log = logqueue.Wrap(p.Member.Log) // a member logs under its lock
	n := &Node{Member: member.New(p.Member)}
	n.Conns = conns.NewSet(p.Conns, n.Member, &n.Words)
	n.Words = words.New(p.Words, n.Member, n.Conns)
	if err := n.Start(n.Conns); err != nil {
		return nil, err
	}
	return n, nil
}

// Shutdown is a planned stop, as server.Server describes it.
func (n *Node) Shutdown(ctx context.Context) error {
	if n.Drain(ctx) && n.Conns.Finish(ctx) {
		return n.Close()
	}
	return errors.Join(fmt.Errorf("closed before every client had its replies: %w", ctx.Err()), n.Close())
}

// State names what [member.Member.State] returns, for the fixture, which has a type called member.
type State = member.Status
