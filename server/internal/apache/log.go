package apache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

// A log is a header like a snapshot's, then records, then the zeros that were
// allocated ahead. A record is the Adler-32 of a txn as a long, the txn after
// its length, and 'B'.
const (
	logHeader     = "ZKLG\x00\x00\x00\x02"
	logHeaderSize = 16
	recordPrefix  = 8 + 4
	endOfRecord   = 'B'
	txnHeaderSize = 8 + 4 + 8 + 8 + 4
)

// readLog visits each txn, and reports whether the file ends in part of another.
func readLog(disk vfs.FS, path string, visit func(*txn) error) (torn bool, err error) {
	f, err := disk.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Size()
	if err != nil {
		return false, err
	}
	s := newStream(io.NewSectionReader(f, 0, size))
	if !bytes.HasPrefix(s.take(logHeaderSize), []byte(logHeader)) {
		rest, err := written(f, 0, size)
		if err == nil && !bytes.HasPrefix([]byte(logHeader), rest) {
			err = &format.DamageError{File: path, Reason: "it is not a version-2 log"}
		}
		return false, err
	}
	for offset := int64(logHeaderSize); ; {
		sum, length := s.int64(), int(s.int32())
		var record []byte
		if length >= txnHeaderSize && int64(length) < size-offset {
			record = s.take(length + 1)
		}
		if record == nil || !sound(sum, record) {
			return judgeTail(f, path, offset, size)
		}
		t, err := parseTxn(record[:length])
		if err != nil {
			return false, &format.DamageError{File: path, Offset: offset, Reason: err.Error()}
		}
		if err := visit(t); err != nil {
			return false, fmt.Errorf("%s at offset %d: %w", path, offset, err)
		}
		offset += int64(recordPrefix + len(record))
	}
}

// sound checks a txn and the byte that ends it.
func sound(sum int64, record []byte) bool {
	n := len(record) - 1
	return record[n] == endOfRecord && sum == int64(adler32.Checksum(record[:n]))
}

// written returns a file from offset on, without its trailing zeros.
func written(f vfs.File, offset, size int64) ([]byte, error) {
	chunk := make([]byte, min(size-offset, 1<<20))
	for size > offset {
		part := chunk[:min(size-offset, int64(len(chunk)))]
		if _, err := f.ReadAt(part, size-int64(len(part))); err != nil {
			return nil, err
		}
		if bytes.Count(part, []byte{0}) < len(part) {
			break
		}
		size -= int64(len(part))
	}
	rest := make([]byte, size-offset)
	if _, err := f.ReadAt(rest, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return bytes.TrimRight(rest, "\x00"), nil
}

// judgeTail tells the first part of a record, which is all that kill -9 can
// leave, from damage.
func judgeTail(f vfs.File, path string, offset, size int64) (torn bool, err error) {
	rest, err := written(f, offset, size)
	if err != nil || len(rest) < recordPrefix {
		return len(rest) > 0, err
	}
	sum, length := recordHeader(rest)
	body := rest[recordPrefix:]
	if len(body) <= length && (len(body) == 0 || !sound(sum, body)) && !holdsRecord(body) {
		return true, nil
	}
	return false, &format.DamageError{File: path, Offset: offset, Reason: "the record there fails its checksum"}
}

func recordHeader(data []byte) (sum int64, length int) {
	return int64(binary.BigEndian.Uint64(data)), int(int32(binary.BigEndian.Uint32(data[8:])))
}

func holdsRecord(data []byte) bool {
	for ; len(data) > recordPrefix+txnHeaderSize; data = data[1:] {
		sum, length := recordHeader(data)
		if sum>>32 == 0 && length >= txnHeaderSize && length < len(data)-recordPrefix && sound(sum, data[recordPrefix:][:length+1]) {
			return true
		}
	}
	return false
}
