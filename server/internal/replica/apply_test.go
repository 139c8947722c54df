package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/tree"
)

func TestApplyStopsAtTheFirstBadTxn(t *testing.T) {
	codec, garbage := tree.NewCodec(), []byte{1}
	open := func(id int64) []byte { return codec.Append(nil, &tree.Txn{Op: wire.OpCreateSession, Session: id}) }
	for _, c := range []struct {
		second  []byte
		applied zab.Zxid
		failure string
	}{
		{open(2), 2, "txn 0:3: decoding"},
		{open(1), 1, "txn 0:2 (createSession) does not fit"},
	} {
		r := &Replica{tree: tree.New(), codec: codec}
		r.apply(quorum.Apply{Entries: []zab.Entry{{Zxid: 1, Data: open(1)}, {Zxid: 2, Data: c.second}, {Zxid: 3, Data: garbage}, {Zxid: 4, Data: open(4)}}})
		require.Equal(t, c.applied, r.applied)
		require.ErrorContains(t, r.failure, c.failure)
	}
}
