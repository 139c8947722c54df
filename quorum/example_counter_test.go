package quorum_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/txnlog"
)

// A counter is replicated on three members, each with a txnlog of its own. It
// survives their restarts, and a member that was away catches up.
func Example_counter() {
	dir, err := os.MkdirTemp("", "counter")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(runAndAdd(dir, 5, 1, 2, 3), runAndAdd(dir, 2, 1, 2), runAndAdd(dir, 3, 1, 2, 3)); err != nil {
		fmt.Println(err)
	}
	// Output:
	// started with [0 0 0], added 5: [5 5 5]
	// started with [5 5], added 2: [7 7]
	// started with [7 7 7], added 3: [10 10 10]
}

// runAndAdd starts some of the members, adds to the counter, and stops them.
func runAndAdd(dir string, amount int, ids ...quorum.ID) (err error) {
	var running ensemble
	for _, id := range ids {
		c, openErr := openCounter(filepath.Join(dir, fmt.Sprint(id)), id)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, c.log.Close()) }()
		for _, peer := range ids {
			c.node.LinkUp(peer)
		}
		running = append(running, c)
	}
	if err := running.settle(); err != nil {
		return err
	}
	before := running.values()
	if err := running.add(amount); err != nil {
		return err
	}
	fmt.Printf("started with %v, added %d: %v\n", before, amount, running.values())
	return nil
}

// counter is one member.
type counter struct {
	id     quorum.ID
	node   *quorum.Node
	log    *txnlog.Log
	epochs *txnlog.EpochFiles

	value     int
	tentative int // from entries that may yet be lost, so nobody is shown it
}

func openCounter(dir string, id quorum.ID) (*counter, error) {
	cfg := quorum.Config{
		ID:          id,
		Members:     []quorum.Member{{ID: 1}, {ID: 2}, {ID: 3}},
		Ensemble:    rand.Uint64() | 1,
		WindowBytes: math.MaxInt, // with the whole history in memory, no follower needs a snapshot
	}
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	epochs, err := txnlog.ReadEpochs(nil, dir)
	if err != nil {
		return nil, err
	}
	var entries []quorum.Entry
	survey, err := txnlog.Scan(txnlog.Options{Dir: dir}, 0, func(e txnlog.Entry) error {
		entries = append(entries, e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	lostLog := survey.Damage != nil || survey.Missing && epochs.Found
	lostEpochs := !epochs.Found && (survey.Last != 0 || len(epochs.Damage) > 0)
	if lostLog || lostEpochs {
		return nil, fmt.Errorf("%s has lost data: empty it, and the member rejoins by way of quarantine", dir)
	}

	// What was read may be in the page cache alone, so it is stored again. A torn end is
	// recorded before Open cuts it off: it may have held entries that were acknowledged.
	if epochs.Found {
		found := epochs.Epochs
		found.Frayed = found.Frayed || survey.Frayed
		if err := errors.Join(epochs.Repair(), epochs.Store(found)); err != nil {
			return nil, err
		}
	}
	node, err := quorum.New(cfg, quorum.Stored{Epochs: epochs.Epochs, Entries: entries, Marker: survey.Marker})
	if err != nil {
		return nil, err
	}
	log, err := survey.Open()
	return &counter{id: id, node: node, log: log, epochs: epochs}, err
}

// perform carries out one effect.
func (c *counter) perform(effect quorum.Effect, network ensemble) error {
	switch e := effect.(type) {
	case quorum.Send:
		for _, peer := range network {
			if peer.id == e.To {
				peer.node.Receive(c.id, e.Message)
			}
		}
	case quorum.Write:
		if err := c.write(e); err != nil {
			return err
		}
		c.node.Written()
	case quorum.Serve:
		if e.Unlogged != nil { // the first leader logs the members, and with them the ensemble's id
			_, err := c.node.TryProposeMembership(e.Unlogged, nil)
			return err
		}
	case quorum.Apply:
		return c.apply(e)
	case quorum.Confirm:
		c.value, c.tentative = c.value+c.tentative, 0
	case quorum.Rollback:
		c.tentative = 0
	case quorum.Fail:
		return e.Err
	}
	return nil
}

// write returns once the change is durable.
func (c *counter) write(write quorum.Write) error {
	switch w := write.(type) {
	case quorum.StoreEpochs:
		return c.epochs.Store(w.Epochs)
	case quorum.Append:
		return errors.Join(c.log.Write(w.Entries, w.Marker), c.log.Sync())
	case quorum.Truncate:
		return c.log.Truncate(w.Keep)
	}
	return fmt.Errorf("%T: the counter has no snapshots", write)
}

func (c *counter) apply(e quorum.Apply) error {
	sum := &c.value
	if e.Tentative {
		sum = &c.tentative
	}
	for _, entry := range e.Entries {
		if entry.Kind == quorum.KindMembership {
			continue
		}
		amount, err := strconv.Atoi(string(entry.Data))
		if err != nil {
			return err
		}
		*sum += amount
	}
	return nil
}

// ensemble stands in for a network that never fails. With a real one, a caller also
// uses a Codec, acts on Peers and Disconnect, and calls LinkDown and Tick.
type ensemble []*counter

// settle runs the members until none has anything left to do.
func (e ensemble) settle() error {
	for busy := true; busy; {
		busy = false
		for _, c := range e {
			for effect := c.node.Next(); effect != nil; effect = c.node.Next() {
				busy = true
				if err := c.perform(effect, e); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e ensemble) add(amount int) error {
	for _, c := range e {
		if _, err := c.node.TryPropose([]byte(strconv.Itoa(amount))); err == nil {
			return e.settle()
		}
	}
	return quorum.ErrNotLeading
}

func (e ensemble) values() (values []int) {
	for _, c := range e {
		values = append(values, c.value)
	}
	return values
}
