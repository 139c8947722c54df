package netio

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestBufferFollowsTheTraffic(t *testing.T) {
	var b Buffer
	large := bytes.Repeat([]byte("abc"), 1<<20)
	for r := bytes.NewReader(large); r.Len() > 0; {
		require.NoError(t, b.Fill(r))
		require.LessOrEqual(t, cap(b.data), max(smallest, 2*len(b.Bytes())))
	}
	require.True(t, bytes.Equal(large, b.Bytes()))
	b.Consume(len(large) - 2)
	require.NoError(t, b.Fill(strings.NewReader("d")))
	require.Equal(t, "bcd", string(b.Bytes()))

	b.Consume(3)
	require.NoError(t, b.Fill(strings.NewReader("ping")))
	require.Equal(t, smallest, cap(b.data))
}

// TLS hands over a peer's last bytes together with the end of the connection.
func TestBytesComeBeforeTheErrorThatCameWithThem(t *testing.T) {
	var b Buffer
	r := iotest.DataErrReader(strings.NewReader("last words"))
	require.NoError(t, b.Fill(r), "the last bytes are never parsed")
	require.Equal(t, "last words", string(b.Bytes()))
	require.ErrorIs(t, b.Fill(r), io.EOF)
}

type scriptedListener struct {
	net.Listener
	errs []error
}

func (l *scriptedListener) Addr() net.Addr { return &net.TCPAddr{} }

func (l *scriptedListener) Accept() (net.Conn, error) {
	err := l.errs[0]
	l.errs = l.errs[1:]
	return nil, err
}

func TestAcceptOutlastsALackOfDescriptors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		served := 0
		l := &scriptedListener{errs: []error{syscall.EMFILE, syscall.EMFILE, syscall.EMFILE, nil, net.ErrClosed}}
		Accept(t.Context(), l, slog.New(slog.NewTextHandler(&log, nil)), func(net.Conn) { served++ })
		require.Equal(t, 1, served)
		require.Equal(t, 1, strings.Count(log.String(), "too many open files"))
	})
}
