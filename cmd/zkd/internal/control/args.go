package control

import (
	"math"

	"github.com/zkd/zkd/server/zktest"
)

// args is a zktest.Args in JSON. A field that a request does not have, or that a match does not
// ask about, is nil: a version of 0 is a version.
type args struct {
	data
	Version *int32 `json:"version,omitempty"`
	Flags   *int32 `json:"flags,omitempty"`
	Watch   *bool  `json:"watch,omitempty"`
}

func argsOf(op zktest.Op, a zktest.Args) args {
	switch op {
	case zktest.OpCreate:
		return args{data: dataOf(string(a.Data), math.MaxInt), Flags: &a.Flags}
	case zktest.OpSetData:
		return args{data: dataOf(string(a.Data), math.MaxInt), Version: &a.Version}
	case zktest.OpDelete, zktest.OpSetACL, zktest.OpCheck:
		return args{Version: &a.Version}
	case zktest.OpExists, zktest.OpGetData, zktest.OpGetChildren, zktest.OpAddWatch:
		return args{Watch: &a.Watch}
	default:
		return args{}
	}
}

func (want args) isEmpty() bool {
	return !want.isGiven() && want.Version == nil && want.Flags == nil && want.Watch == nil
}

// fit reports whether a request of this kind has every field that is asked about, with that value.
func (want args) fit(op zktest.Op, sent zktest.Args) bool {
	got := argsOf(op, sent)
	return (!want.isGiven() || got.isGiven() && want.bytes() == got.bytes()) &&
		fits(want.Version, got.Version) && fits(want.Flags, got.Flags) && fits(want.Watch, got.Watch)
}

// canFit reports whether any request of this kind fits, by trying the one that is just as asked.
func (want args) canFit(op zktest.Op) bool {
	return want.fit(op, zktest.Args{Data: []byte(want.bytes()), Version: orZero(want.Version), Flags: orZero(want.Flags), Watch: orZero(want.Watch)})
}

func fits[T comparable](want, got *T) bool { return want == nil || got != nil && *want == *got }

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
