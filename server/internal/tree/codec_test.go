package tree

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
)

func sampleTxns() []Txn {
	return []Txn{
		{Origin: Origin{3, 1 << 63}, Session: -5, Op: wire.OpCreateSession, Time: 1 << 40, TimeoutMs: 4000, Password: [16]byte{1, 2}},
		{Session: 1, Xid: 7, Op: wire.OpSetData, Changes: []Change{{Op: wire.OpSetData, Path: "/a", Data: []byte("secret"), Version: 1}}},
		{Session: 1, Xid: 8, Op: wire.OpMulti, Changes: []Change{
			{Op: wire.OpCreateTTL, Path: "/a/\n", Data: []byte{}, ACL: wire.OpenACL(), Version: 2, Kind: TTL, Tenure: 9},
			{Op: wire.OpDelete, Path: "/c"},
		}},
		{Session: 1, Xid: 9, Op: wire.OpMulti, Code: wire.NoNode, Changes: []Change{{Op: wire.OpError, Code: wire.NoNode}}},
		{Session: 1, Op: wire.OpCloseSession},
	}
}

func TestTxnsRoundTripAndNoticeEveryCut(t *testing.T) {
	codec := NewCodec()
	for _, want := range sampleTxns() {
		data := codec.Append(nil, &want)
		var got Txn
		require.NoError(t, codec.Decode(data, &got))
		require.Equal(t, want, got)
		for size := range data {
			require.Error(t, codec.Decode(data[:size], &got))
		}
		require.Error(t, codec.Decode(append(data, 0), &got))
	}
}

func TestTxnsDescribeThemselves(t *testing.T) {
	txns := sampleTxns()
	for i, want := range []string{
		`session 0xfffffffffffffffb xid 0 createSession timeout 4000 ms`,
		`session 0x1 xid 7 setData "/a" 6 bytes version 1`,
		`session 0x1 xid 8 multi createTTL "/a/\n" 0 bytes ttl 9 ms; delete "/c"`,
		`session 0x1 xid 9 multi failed: NoNode`,
		`session 0x1 xid 0 closeSession`,
	} {
		assert.Equal(t, want, txns[i].String())
	}
	require.Equal(t, []string{"/a/\n", "/c"}, txns[2].Paths())
}

// Files on users' disks hold these bytes. If this fails, the change is a new format.
func TestStoredFormsNeverChange(t *testing.T) {
	var txns, image []byte
	for _, txn := range sampleTxns() {
		txns = NewCodec().Append(txns, &txn)
	}
	tree := sampleLeader(t).tree
	for _, b := range blocksOf(tree) {
		image = append(append(image, b.Key...), b.Data...)
	}
	txnSum, imageSum := sha256.Sum256(txns), sha256.Sum256(image)
	require.Equal(t, "txns 4f2e89a685c66f90, image bf28bcc57e5c6ce5, digest 4b9439444e248f9f", fmt.Sprintf("txns %x, image %x, digest %x", txnSum[:8], imageSum[:8], tree.Digest()))
}

func FuzzTxn(f *testing.F) {
	for _, txn := range sampleTxns() {
		f.Add(NewCodec().Append(nil, &txn))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var txn, again Txn
		codec := NewCodec()
		if codec.Decode(data, &txn) != nil {
			return
		}
		require.NoError(t, codec.Decode(codec.Append(nil, &txn), &again))
		require.Equal(t, txn, again)
		require.NotContains(t, txn.String(), "\n")

		tree := sampleLeader(t).tree
		before := tree.Digest()
		tree.Begin()
		if tree.Apply(99, &txn, &Outcome{}) != nil {
			require.Equal(t, before, tree.Digest())
		}
		require.NoError(t, tree.Check())
		tree.Rollback()
		require.Equal(t, before, tree.Digest())
	})
}
