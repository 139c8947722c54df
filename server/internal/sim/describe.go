package sim

import (
	"fmt"
	"strings"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// These format for the trace, and cost nothing unless one is being kept.
type (
	describeBody  struct{ body zab.Body }
	describeWrite struct{ write quorum.Write }
)

func (d describeBody) String() string {
	switch b := d.body.(type) {
	case zab.Notice:
		return fmt.Sprintf("Notice: %v, for %d, %v, epochs %d/%d", b.Role, b.Leader, b.Epochs.Standing, b.Epochs.Accepted, b.Epochs.Current)
	case zab.Propose:
		return "Propose " + span(b.Entries)
	case zab.Diff:
		return "Diff " + span(b.Entries)
	case zab.Notes:
		return fmt.Sprintf("Notes (%d)", len(b.Notes))
	case zab.SnapBegin:
		return fmt.Sprint("SnapBegin ", b.Zxid)
	case zab.SnapBlock:
		return "SnapBlock"
	}
	return strings.TrimPrefix(fmt.Sprintf("%T%+[1]v", d.body), "zab.")
}

func (d describeWrite) String() string {
	switch w := d.write.(type) {
	case quorum.Append:
		return fmt.Sprintf("Append %s, marker %v", span(w.Entries), w.Marker)
	case quorum.BeginSnapshot:
		return fmt.Sprint("BeginSnapshot ", w.Zxid)
	case quorum.AddBlock:
		return "AddBlock"
	}
	return strings.TrimPrefix(fmt.Sprintf("%T%+[1]v", d.write), "quorum.")
}

func span(entries []zab.Entry) string {
	if len(entries) == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%v..%v", entries[0].Zxid, entries[len(entries)-1].Zxid)
}
