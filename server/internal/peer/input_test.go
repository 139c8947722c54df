package peer

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/zab"
)

func greeting(from, to zab.ID) []byte {
	var sent bytes.Buffer
	_ = writeHello(&sent, hello{From: from, To: to, Dial: 1}) // a buffer takes anything
	return sent.Bytes()
}

func sendToOne(t *testing.T, network *memnet.Network, sent []byte) net.Conn {
	t.Helper()
	conn, err := network.DialContext(t.Context(), "tcp", "127.0.0.1:9001")
	require.NoError(t, err)
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, _ = conn.Write(sent) // if it was refused, the next read tells
	return conn
}

func TestSilentConnectionsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		one := start(t, &network, Config{Self: 1}, members(1, 2))
		began, first := time.Now(), sendToOne(t, &network, nil)
		for range maxGreeting - 1 {
			sendToOne(t, &network, nil)
		}
		synctest.Wait()
		_, err := io.ReadAll(sendToOne(t, &network, nil))
		require.NoError(t, err)
		require.Zero(t, time.Since(began), "one too many is closed at once")

		start(t, &network, Config{Self: 2}, members(1, 2))
		require.Equal(t, 1, one.after(time.Second).ups, "its own dial still makes the link")
		_, err = io.ReadAll(first)
		require.NoError(t, err)
		require.Equal(t, one.config.Timeout, time.Since(began))
	})
}

func TestStrangersAreBoundedAndALengthAloneAllocatesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		one := start(t, &network, Config{Self: 1, AdmitStrangers: true}, members(1))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range zab.ID(maxPeers + 1) {
			sent := binary.BigEndian.AppendUint32(greeting(2+i, 1), maxFrame)
			answer, err := readHello(sendToOne(t, &network, append(sent, "sum and a little"...)))
			require.NoError(t, err)
			require.Equal(t, i < maxPeers, answer.Verdict == accepted)
			synctest.Wait()
			runtime.ReadMemStats(&after)
			require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(maxFrame/4))
		}
		heard := one.after(0)
		require.Equal(t, []int{maxPeers, 0}, []int{heard.ups, heard.downs})
	})
}

func TestBadBytesCloseTheConnection(t *testing.T) {
	flipped := appendFrame(greeting(2, 1), zab.NewCodec(), zab.Message{Body: zab.Probe{Round: 7}})
	flipped[len(flipped)-1] ^= 1
	for i, sent := range [][]byte{
		nil, []byte("GET / HTTP/1.1\r\n"), []byte(magic + "\x00\x02"), greeting(2, 3), greeting(1, 1),
		flipped, append(greeting(2, 1), "\xff\xff\xff\xff\x00\x00\x00\x00"...),
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var network memnet.Network
				one := start(t, &network, Config{Self: 1}, members(1, 2))
				_, err := io.ReadAll(sendToOne(t, &network, sent))
				require.NoError(t, err)
				require.Empty(t, one.after(0).bodies)
			})
		})
	}
}

func FuzzFrame(f *testing.F) {
	codec := zab.NewCodec()
	f.Add(codec.Append(nil, zab.Message{Body: zab.Notice{Role: zab.Leading}}))
	f.Add(codec.Append(nil, zab.Message{Attempt: 3, Body: zab.Propose{Entries: []zab.Entry{{Zxid: 1, Data: []byte("x")}}}}))
	f.Fuzz(func(t *testing.T, payload []byte) {
		frame := binary.BigEndian.AppendUint32(nil, uint32(len(payload)))
		frame = append(binary.BigEndian.AppendUint32(frame, format.Checksum(0, payload)), payload...)
		m, size, err := parseFrame(codec, frame)
		if err != nil {
			return
		}
		require.Len(t, frame, size)
		again, _, err := parseFrame(codec, appendFrame(nil, codec, m))
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}
