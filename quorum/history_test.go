package quorum

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"
)

// watchedHistory can tell which of its entries' data the collector has taken.
type watchedHistory struct {
	history
	given map[weak.Pointer[byte]]int
}

func (h *watchedHistory) add(size int) {
	data := make([]byte, size)
	h.given[weak.Make(&data[0])] = size
	h.append(Entry{Zxid: h.end() + 1, Prev: h.end(), Data: data})
}

func (h *watchedHistory) held() (bytes int) {
	runtime.GC()
	for data, size := range h.given {
		if data.Value() != nil {
			bytes += size
		}
	}
	runtime.KeepAlive(h.entries)
	return bytes
}

// Small entries leave the array with room for thousands of large ones.
func TestHistoryLetsGoOfWhatItTrims(t *testing.T) {
	const window, large = 256 << 10, 16 << 10
	h := watchedHistory{given: map[weak.Pointer[byte]]int{}}
	for range 5000 {
		h.add(16)
		h.trim(h.end(), window)
	}
	for range 5 {
		for range 41 {
			h.add(large)
			h.trim(h.end(), window)
		}
		require.LessOrEqual(t, h.held(), window*3/2)
		require.Len(t, h.entries, window/large-1)
	}
}

func TestHistoryLetsGoOfWhatItTruncates(t *testing.T) {
	h := watchedHistory{given: map[weak.Pointer[byte]]int{}}
	for range 10 {
		h.add(1000)
	}
	h.truncate(3)
	require.Equal(t, 3000, h.held())
}
