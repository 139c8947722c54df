package torture

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/go-zookeeper/zk"

	"github.com/zkd/zkd/internal/procs"
)

const anyVersion = -1

type outcome int

const (
	unknown outcome = iota // no answer came
	done
	refused // for its version
)

// operation is one call, as its client saw it.
type operation struct {
	client, register int
	isWrite          bool
	ifVersion        int32
	value            string // written or read
	outcome          outcome
	version          int32 // of the register, after the call
	call, reply      time.Duration
}

// replica is what one member holds of a register at the end.
type replica struct {
	value    string
	stat     zk.Stat
	receipts []string // sorted
}

type registerState struct {
	value   string
	version int32
}

func step(state registerState, op operation) (bool, registerState) {
	matches := op.ifVersion == anyVersion || op.ifVersion == state.version
	switch {
	case !op.isWrite:
		return state == registerState{op.value, op.version}, state
	case op.outcome == refused:
		return !matches, state
	default:
		return matches && op.version == state.version+1, registerState{op.value, op.version}
	}
}

// check judges the history of one register, and what each member holds of it.
func check(history []operation, replicas []replica) error {
	final := replicas[0]
	for i, r := range replicas {
		if r.value != final.value || r.stat != final.stat || !slices.Equal(r.receipts, final.receipts) {
			return fmt.Errorf("members 1 and %d differ: %q, %+v and %d receipts against %q, %+v and %d",
				i+1, final.value, final.stat, len(final.receipts), r.value, r.stat, len(r.receipts))
		}
	}
	settled, err := settle(history, final.receipts)
	if err != nil {
		return err
	}
	settled = append(settled, operation{
		outcome: done, value: final.value, version: final.stat.Version,
		call: math.MaxInt64, reply: math.MaxInt64,
	})
	return linearize(settled)
}

// settle gives each unanswered write the outcome that the receipts show. The
// search would otherwise double with every one of them.
func settle(history []operation, receipts []string) ([]operation, error) {
	versions := map[string]int32{}
	for _, receipt := range receipts {
		value, suffix, _ := strings.Cut(receipt, "-")
		sequence, err := strconv.ParseInt(suffix, 10, 32)
		if _, repeated := versions[value]; repeated || err != nil {
			return nil, fmt.Errorf("receipt %s is repeated or malformed", receipt)
		}
		versions[value] = int32(sequence) + 1
	}
	var settled []operation
	for _, op := range history {
		if op.isWrite {
			version, applied := versions[op.value]
			delete(versions, op.value)
			switch {
			case op.outcome == done && version != op.version:
				return nil, fmt.Errorf("an acknowledged write was lost or moved: %+v", op)
			case op.outcome == refused && applied:
				return nil, fmt.Errorf("a refused write took effect: %+v", op)
			case op.outcome == unknown && applied:
				op.outcome, op.version, op.reply = done, version, math.MaxInt64-1
			}
		}
		if op.outcome != unknown {
			settled = append(settled, op)
		}
	}
	if len(versions) > 0 {
		return nil, fmt.Errorf("writes that nobody made took effect: %v", versions)
	}
	return settled, nil
}

func linearize(history []operation) error {
	model := porcupine.Model{
		Init: func() any { return registerState{} },
		Step: func(state, input, _ any) (bool, any) { return step(state.(registerState), input.(operation)) },
	}
	calls := make([]porcupine.Operation, len(history))
	for i, op := range history {
		calls[i] = porcupine.Operation{ClientId: op.client, Input: op, Call: int64(op.call), Return: int64(op.reply)}
	}
	switch porcupine.CheckOperationsTimeout(model, calls, procs.Patience) {
	case porcupine.Ok:
		return nil
	case porcupine.Unknown:
		return fmt.Errorf("no verdict on %d operations after %v", len(history), procs.Patience)
	default:
		_, info := porcupine.CheckOperationsVerbose(model, calls, procs.Patience)
		var longest []porcupine.Operation
		for _, order := range info.PartialLinearizationsOperations()[0] {
			if len(order) > len(longest) {
				longest = order
			}
		}
		var ending strings.Builder
		for _, call := range longest[max(0, len(longest)-5):] {
			fmt.Fprintf(&ending, "\n%+v", call.Input)
		}
		return fmt.Errorf("the history is not linearizable: the best order ends, after %d of %d operations, with%s",
			len(longest), len(history), &ending)
	}
}
