package quorum_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/zkd/zkd/quorum"
)

// Three nodes elect a leader and agree on an entry. The network is a slice of
// bytes, and the disk forgets everything.
func Example() {
	members := []quorum.Member{{ID: 0}, {ID: 1}, {ID: 2}}
	var nodes []*quorum.Node
	for _, member := range members {
		node, err := quorum.New(quorum.Config{ID: member.ID, Members: members, Ensemble: rand.Uint64() | 1}, quorum.Stored{})
		if err != nil {
			log.Fatal(err)
		}
		for _, peer := range members {
			node.LinkUp(peer.ID)
		}
		nodes = append(nodes, node)
	}

	applied, codec := make([][]string, len(nodes)), quorum.NewCodec()
	for busy := true; busy; {
		busy = false
		for id, node := range nodes {
			effect := node.Next()
			busy = busy || effect != nil
			switch e := effect.(type) {
			case quorum.Send:
				message, err := codec.Decode(codec.Append(nil, e.Message))
				if err != nil {
					log.Fatal(err)
				}
				nodes[e.To].Receive(quorum.ID(id), message)
			case quorum.Write:
				node.Written() // a real caller makes it durable first
			case quorum.Serve:
				if e.Leader == quorum.ID(id) {
					node.Propose([]byte("hello"))
				}
			case quorum.Apply:
				for _, entry := range e.Entries {
					applied[id] = append(applied[id], fmt.Sprintf("%v %s", entry.Zxid, entry.Data))
				}
			}
		}
	}
	fmt.Println(applied)
	// Output: [[1:1 hello] [1:1 hello] [1:1 hello]]
}
