package bench

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/txnlog"
)

// BenchmarkFloor prints what the kernel alone takes, with no server at all.
func BenchmarkFloor(b *testing.B) {
	row := func(name string, value float64) { fmt.Printf("| %-50s | %10s |\n", name, number(value)) }
	syncTimes(b)
	sending, receiving := socketTimes(b, 1000)
	row("a write to each of 1,000 sockets, ms", sending)
	row("a read from each of them, ms", receiving)
}

// syncTimes takes turns between the log and the least that any log could do, which is to
// overwrite blocks that are already on the disk. Each round fills a segment, so its mean
// includes the zeros ahead of the batches, and the start of the next segment.
func syncTimes(b *testing.B) {
	const count, size = 20_000, 200
	dir, data := b.TempDir(), make([]byte, size)
	path := filepath.Join(dir, "bare")
	require.NoError(b, vfs.WriteFile(vfs.OS{}, path, make([]byte, count*size)))
	file, err := vfs.OS{}.Edit(path)
	require.NoError(b, err)
	defer file.Close()
	survey, err := txnlog.Scan(txnlog.Options{Dir: dir}, 0, nil)
	require.NoError(b, err)
	log, err := survey.Open()
	require.NoError(b, err)
	defer log.Close()

	var medians, means [3][]float64
	for range 3 {
		var logged, bare []float64
		for i := range count {
			entries := []txnlog.Entry{{Zxid: log.Last() + 1, Prev: log.Last(), Data: data}}
			logged = append(logged, millis(func() { require.NoError(b, errors.Join(log.Write(entries, 0), log.Sync())) }))
			bare = append(bare, millis(func() { require.NoError(b, vfs.WriteAndSync(file, data, int64(i*size))) }))
		}
		add := func(row *[3][]float64, of func([]float64) float64) {
			for i, value := range []float64{of(logged), of(bare), of(logged) / of(bare)} {
				row[i] = append(row[i], value)
			}
		}
		add(&medians, median)
		add(&means, mean)
	}
	printRow("a sync of the log, a bare one, ratio: median, ms", medians[:]...)
	printRow("a sync of the log, a bare one, ratio: mean, ms", means[:]...)
}

func mean(samples []float64) (sum float64) {
	for _, sample := range samples {
		sum += sample
	}
	return sum / float64(len(samples))
}

func socketTimes(b *testing.B, count int) (sending, receiving float64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	defer listener.Close()
	clients, servers := make([]net.Conn, count), make([]net.Conn, count)
	for i := range count {
		clients[i], err = net.Dial("tcp", listener.Addr().String())
		require.NoError(b, err)
		defer clients[i].Close()
		servers[i], err = listener.Accept()
		require.NoError(b, err)
		defer servers[i].Close()
	}
	event := make([]byte, 50)
	each := func(conns []net.Conn, call func(net.Conn, []byte) (int, error)) float64 {
		return millis(func() {
			for _, conn := range conns {
				_, err := call(conn, event)
				require.NoError(b, err)
			}
		})
	}
	var sends []float64
	receiving = medianOf(21, func(int) float64 {
		sends = append(sends, each(servers, net.Conn.Write))
		return each(clients, net.Conn.Read)
	})
	return median(sends), receiving
}
