package memnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pair(t *testing.T) (near, far net.Conn) {
	t.Helper()
	var network Network
	l, err := network.Listen("127.0.0.1:0")
	require.NoError(t, err)
	near, err = network.DialContext(t.Context(), "tcp", l.Addr().String())
	require.NoError(t, err)
	far, err = l.Accept()
	require.NoError(t, err)
	require.Equal(t, near.LocalAddr(), far.RemoteAddr())
	return near, far
}

func TestBytesOutliveTheirWriter(t *testing.T) {
	near, far := pair(t)
	sent := bytes.Repeat([]byte("0123456"), window)
	go func() {
		_, err := near.Write(sent)
		assert.NoError(t, err)
		assert.NoError(t, near.Close())
	}()
	got, err := io.ReadAll(far)
	require.NoError(t, err)
	require.True(t, bytes.Equal(sent, got))
}

// go-zookeeper hands a write's error to its caller, who must meet none that TCP would not give.
func TestAWriteToAClosedEndFailsAsInTCP(t *testing.T) {
	near, far := pair(t)
	require.NoError(t, far.Close())
	_, err := near.Write([]byte("x"))
	require.NoError(t, err)
	_, err = near.Write([]byte("x"))
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.ErrorAs(t, err, new(*net.OpError))

	near, far = pair(t)
	require.NoError(t, far.Close())
	_, err = near.Write(make([]byte, window+1))
	require.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestDeadlinesPassInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := pair(t)
		start := time.Now()
		require.NoError(t, near.SetDeadline(start.Add(time.Hour)))
		n, err := near.Write(make([]byte, window+1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, window, n)
		require.Equal(t, time.Hour, time.Since(start))

		require.NoError(t, near.SetReadDeadline(time.Now().Add(time.Hour)))
		_, err = near.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, 2*time.Hour, time.Since(start))
	})
}

func TestAnAddressHasOneListener(t *testing.T) {
	var network Network
	l, err := network.Listen("127.0.0.1:7")
	require.NoError(t, err)
	_, err = network.Listen("127.0.0.1:7")
	require.ErrorIs(t, err, errInUse)
	require.NoError(t, l.Close())
	_, err = l.Accept()
	require.ErrorIs(t, err, net.ErrClosed)
	_, err = network.DialContext(t.Context(), "tcp", "127.0.0.1:7")
	require.ErrorIs(t, err, errRefused)
}
