package explore

import (
	"fmt"
	"slices"
	"strings"
)

// Fault is something that a real ensemble can do to a client.
type Fault uint8

// The faults, plainest first.
const (
	Drop Fault = iota
	LostReply
	MissedEvent
	Expiry
	LostReplyExpiry
	LeaderChange
	ShortOutage
	LongOutage
)

// A read that is dropped looks to everyone like one whose reply is lost, so only one of the two
// is tried, with or without an expiry. Before its first handshake a client has no session to lose.
var faults = [...]struct {
	name, sentence string
	strikes        []Nature
}{
	Drop:            {"drop", "the connection broke before the request arrived", []Nature{Write, NewSession}},
	LostReply:       {"lost-reply", "the request was applied, but the connection broke before the reply", []Nature{Write, NewSession, Read}},
	MissedEvent:     {"missed-event", "the client was disconnected while that change was made", []Nature{Event}},
	Expiry:          {"expiry", "the session expired first", []Nature{Write, Read, Event}},
	LostReplyExpiry: {"lost-reply-expiry", "the request was applied, but the reply was lost and the session expired", []Nature{Write}},
	LeaderChange:    {"leader-change", "the leader changed before the client heard of it, which disconnected every client", []Nature{Write, NewSession, Read, Event}},
	ShortOutage:     {"short-outage", "the client's network went silent for just under its session timeout", []Nature{Write, Read, Event}},
	LongOutage:      {"long-outage", "the client's network went silent for just over its session timeout", []Nature{Write, Read, Event}},
}

// Faults lists them all.
func Faults() (all []Fault) {
	for f := range Fault(len(faults)) {
		all = append(all, f)
	}
	return all
}

// ParseFault is the inverse of String.
func ParseFault(name string) (Fault, error) {
	var names []string
	for _, f := range Faults() {
		if f.String() == name {
			return f, nil
		}
		names = append(names, f.String())
	}
	return 0, fmt.Errorf("%q is not a fault: they are %s", name, strings.Join(names, ", "))
}

func (f Fault) String() string { return faults[f].name }

// Sentence says what happened at the step that the fault struck.
func (f Fault) Sentence() string { return faults[f].sentence }

func (f Fault) canStrike(n Nature) bool { return slices.Contains(faults[f].strikes, n) }
