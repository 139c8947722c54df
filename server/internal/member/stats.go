package member

import (
	"math/bits"
	"time"

	"github.com/zkd/zkd/internal/zab"
)

const (
	firstBucket = 125 * time.Microsecond
	buckets     = 20
)

// Histogram counts durations in buckets that double in width.
type Histogram struct {
	Count  uint64
	Sum    time.Duration
	Counts [buckets]uint64 // each up to its Bound, and above the one before
}

// Bound returns the upper end of a bucket.
func Bound(bucket int) time.Duration { return firstBucket << bucket }

func (h *Histogram) add(d time.Duration) {
	h.Count++
	h.Sum += d
	if i := bits.Len64(uint64(max(d-1, 0) / firstBucket)); i < buckets {
		h.Counts[i]++
	}
}

// Sizes are in bytes, and -1 before the first.
type Sizes struct{ Last, Min, Max int }

func (s *Sizes) add(entries []zab.Entry) {
	for _, entry := range entries {
		s.Last = len(entry.Data)
		if s.Min < 0 || s.Last < s.Min {
			s.Min = s.Last
		}
		s.Max = max(s.Max, s.Last)
	}
}
