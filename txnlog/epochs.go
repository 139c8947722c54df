package txnlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
)

const (
	epochsMagic   = "zkd-epo\n"
	epochsVersion = 2

	firstFields = 8 + 4 + 4 + 8 + 1 // all that version 1 has
	allFields   = firstFields + 8 + 8 + 1

	provisionalFlag, frayedFlag = 1, 2
)

// EpochFiles keeps a member's epochs in two files, since no peer could restore
// them. They are overwritten in place and in turn, so that a change costs two
// cheap syncs and a crash can tear only one.
type EpochFiles struct {
	// Epochs is the latest value stored. It is zero unless Found.
	Epochs Epochs
	// Memo is what [EpochFiles.StoreWith] last stored beside it.
	Memo []byte
	// Found is set if at least one file is sound.
	Found bool
	// Damage has an error for each file that was unsound when read.
	// It is empty if neither exists.
	Damage []error

	fs       FS
	dir      string
	sequence uint64
	copies   [2]epochCopy
	err      error
}

type epochCopy struct {
	path          string
	exists, sound bool
	size          int
}

// ReadEpochs reads the epoch files in dir, and changes nothing.
func ReadEpochs(disk FS, dir string) (*EpochFiles, error) {
	f := &EpochFiles{fs: vfs.OrOS(disk), dir: dir}
	for i, name := range []string{"epochs.a", "epochs.b"} {
		c := &f.copies[i]
		c.path = filepath.Join(dir, name)
		if err := f.read(c); format.IsDamage(err) {
			f.Damage = append(f.Damage, err)
		} else if err != nil {
			return nil, err
		}
	}
	if !f.copies[0].exists && !f.copies[1].exists {
		f.Damage = nil
	}
	return f, nil
}

// read checks one copy, and takes its value if it is the newest so far. The two differ after a
// crash between their writes, and the higher sequence is then the later.
func (f *EpochFiles) read(c *epochCopy) error {
	data, err := vfs.ReadFile(f.fs, c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return &DamageError{File: c.path, Reason: "it is missing"}
	} else if err != nil {
		return err
	}
	c.exists = true
	if err := format.CheckStamp(c.path, 0, data, epochsMagic, epochsVersion); err != nil {
		return err
	}
	fields := allFields
	if format.Version(data) == 1 {
		fields = firstFields
	}
	body := data[format.StampSize:]
	if len(body) < fields+4 || !format.Checked(data) || zab.Standing(body[24]) > zab.Amnesic {
		return &DamageError{File: c.path, Offset: format.StampSize, Reason: "it fails its checksum"}
	}
	c.sound, c.size = true, len(data)
	if sequence := binary.BigEndian.Uint64(body); !f.Found || sequence > f.sequence {
		f.Found, f.sequence = true, sequence
		f.Epochs, f.Memo = decodeEpochs(body[:fields]), body[fields:len(body)-4]
	}
	return nil
}

func decodeEpochs(fields []byte) Epochs {
	e := Epochs{
		Accepted:   binary.BigEndian.Uint32(fields[8:]),
		Current:    binary.BigEndian.Uint32(fields[12:]),
		PromisedTo: zab.ID(binary.BigEndian.Uint64(fields[16:])),
		Standing:   zab.Standing(fields[24]),
	}
	if len(fields) == allFields {
		e.Ensemble, e.Expected = binary.BigEndian.Uint64(fields[25:]), binary.BigEndian.Uint64(fields[33:])
		e.Provisional, e.Frayed = fields[41]&provisionalFlag != 0, fields[41]&frayedFlag != 0
	}
	return e
}

func encodeEpochs(sequence uint64, e Epochs, memo []byte) []byte {
	var flags byte
	if e.Provisional {
		flags |= provisionalFlag
	}
	if e.Frayed {
		flags |= frayedFlag
	}
	data := binary.BigEndian.AppendUint64(format.Stamp(epochsMagic, epochsVersion), sequence)
	data = binary.BigEndian.AppendUint32(data, e.Accepted)
	data = binary.BigEndian.AppendUint32(data, e.Current)
	data = binary.BigEndian.AppendUint64(data, uint64(e.PromisedTo))
	data = binary.BigEndian.AppendUint64(append(data, byte(e.Standing)), e.Ensemble)
	data = binary.BigEndian.AppendUint64(data, e.Expected)
	return format.AppendChecksum(append(append(data, flags), memo...))
}

// Repair makes both files durably hold the value that was read. Call it before
// acting on that value: after a crash it may be in the page cache only.
func (f *EpochFiles) Repair() error {
	if !f.Found || f.err != nil {
		return f.err
	}
	f.err = f.write(f.Epochs, f.Memo)
	if f.err == nil {
		f.err = f.fs.SyncDir(f.dir)
	}
	return f.err
}

// Store durably replaces the epochs. After a disk error it always fails.
func (f *EpochFiles) Store(e Epochs) error { return f.StoreWith(e, f.Memo) }

// StoreWith is Store, and in the same step replaces the Memo: a few bytes of the
// caller's, such as which log the epochs belong with and how far it reaches.
func (f *EpochFiles) StoreWith(e Epochs, memo []byte) error {
	if f.copies[0].sound != f.copies[1].sound {
		_ = f.Repair() // the only sound copy must not be the one that tears
	}
	if f.err != nil {
		return f.err
	}
	f.sequence++
	f.err = f.write(e, memo)
	if f.err == nil {
		f.Epochs, f.Memo, f.Found = e, bytes.Clone(memo), true
	}
	return f.err
}

// write puts the value in one file and syncs it before it touches the other, so that a crash
// always leaves a sound copy, old or new.
func (f *EpochFiles) write(e Epochs, memo []byte) error {
	data := encodeEpochs(f.sequence, e, memo)
	renamed := false
	for i := range f.copies {
		c, put := &f.copies[i], f.overwrite
		if !c.sound || c.size != len(data) {
			put, renamed = f.replace, true
		}
		if err := put(c, data); err != nil {
			return err
		}
		c.exists, c.sound, c.size = true, true, len(data)
	}
	if renamed {
		return f.fs.SyncDir(f.dir)
	}
	return nil
}

func (f *EpochFiles) overwrite(c *epochCopy, data []byte) error {
	file, err := f.fs.Edit(c.path)
	if err != nil {
		return err
	}
	return vfs.WriteAndClose(file, data, 0)
}

// replace goes by way of a rename, so that a crash at first start leaves no
// half-written file to be mistaken for lost epochs.
func (f *EpochFiles) replace(c *epochCopy, data []byte) error {
	if c.exists && !f.Found {
		if err := format.CopyAside(f.fs, c.path); err != nil {
			return err
		}
	}
	return vfs.ReplaceFile(f.fs, c.path+".tmp", c.path, data)
}
