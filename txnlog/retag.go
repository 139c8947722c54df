package txnlog

import (
	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

// retag gives the present version and tag to each segment that is the newest, or that a
// truncation could make so. A scan reads the tag from the newest, and only the present version
// may be appended to. The caller syncs the folder.
func (s *Survey) retag(l *Log) (err error) {
	for i, seg := range s.sound {
		if seg.last < s.Marker || seg.version == segmentVersion && seg.tag == s.Tag {
			continue
		}
		s.sound[i], err = l.rewrite(seg)
		if err != nil {
			return err
		}
	}
	return nil
}

// rewrite replaces a segment by a copy of its sound part. It goes by way of a
// rename, so a crash leaves one or the other.
func (l *Log) rewrite(old segment) (segment, error) {
	seg := l.emptySegment(old.follows)
	seg.last, seg.marker, seg.sealed, seg.ended = old.last, old.marker, old.sealed, !old.sealed
	e := encoder{buf: seg.encode(), salt: seg.salt}
	if old.lastBatch != 0 {
		e.batch(old.marker)
		_, err := readSegment(l.opts, old.follows, func(_ *segment, entry Entry) error {
			if entry.Zxid <= old.last {
				e.entry(&entry)
			}
			return nil
		})
		if err != nil && !format.IsDamage(err) { // the scan has reported that
			return seg, err
		}
		seg.lastBatch = e.offset()
		e.batch(old.marker) // says that the entries before it were synced
	}
	seg.end = e.offset()
	if seg.sealed {
		e.stop(frameSeal)
	} else {
		e.stop(frameEnd)
	}
	path := l.opts.path(seg.follows)
	return seg, vfs.ReplaceFile(l.opts.FS, path+".tmp", path, e.buf)
}
