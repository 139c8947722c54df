package snapshot

import (
	"encoding/binary"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
)

const (
	magic   = "zkd-snp\n"
	version = 2

	fixedSize  = 8 + 8 + 8 + 4 + 4 + 1 + 4
	footerSize = fixedSize + format.StampSize // without the membership and the tag
	tagSize    = 8                            // version 1 has none
)

type layout byte

const (
	layoutFlat layout = iota + 1
	layoutBolt
)

type footer struct {
	Info
	bodyBytes int64
	bodySum   uint32
	layout    layout
}

func (f footer) encode() []byte {
	data := binary.BigEndian.AppendUint64(slices.Clone(f.Membership), f.Tag)
	data = binary.BigEndian.AppendUint64(data, uint64(f.Zxid))
	data = binary.BigEndian.AppendUint64(data, uint64(f.Blocks))
	data = binary.BigEndian.AppendUint64(data, uint64(f.bodyBytes))
	data = binary.BigEndian.AppendUint32(data, f.bodySum)
	data = binary.BigEndian.AppendUint32(data, uint32(len(f.Membership)))
	data = format.AppendChecksum(append(data, byte(f.layout)))
	return append(data, format.Stamp(magic, version)...)
}

func readFooter(file vfs.File, path string, z Zxid) (footer, error) {
	size, err := file.Size()
	if err != nil {
		return footer{}, err
	}
	damaged := func(reason string) (footer, error) {
		return footer{}, &DamageError{File: path, Offset: max(0, size-footerSize), Reason: reason}
	}
	if size < footerSize {
		return damaged("it is cut short")
	}
	fixed := make([]byte, footerSize)
	if _, err := file.ReadAt(fixed, size-footerSize); err != nil {
		return footer{}, err
	}
	if err := format.CheckStamp(path, size-format.StampSize, fixed[fixedSize:], magic, version); err != nil {
		return footer{}, err
	}
	f := footer{
		Info:      Info{Header: Header{Zxid: Zxid(binary.BigEndian.Uint64(fixed))}, Blocks: int64(binary.BigEndian.Uint64(fixed[8:])), Bytes: size},
		bodyBytes: int64(binary.BigEndian.Uint64(fixed[16:])),
		bodySum:   binary.BigEndian.Uint32(fixed[24:]),
		layout:    layout(fixed[32]),
	}
	membership := int64(binary.BigEndian.Uint32(fixed[28:]))
	leading, tagged := membership, format.Version(fixed[fixedSize:]) > 1
	if tagged {
		leading += tagSize
	}
	if f.bodyBytes < 0 || f.bodyBytes != size-footerSize-leading {
		return damaged("its size is not the one in its footer")
	}
	whole := make([]byte, leading+fixedSize)
	if _, err := file.ReadAt(whole, f.bodyBytes); err != nil {
		return footer{}, err
	}
	if !format.Checked(whole) || f.layout != layoutFlat && f.layout != layoutBolt {
		return damaged("the footer fails its checksum")
	}
	if f.Zxid != z {
		return damaged("its name differs from its footer, which says " + f.Zxid.String())
	}
	if tagged {
		f.Tag = binary.BigEndian.Uint64(whole[membership:])
	}
	if membership > 0 {
		f.Membership = whole[:membership:membership]
	}
	return f, nil
}

func checksumBody(file vfs.File, size int64, advance func()) (sum uint32, err error) {
	buf := make([]byte, min(size, 256<<10))
	for offset := int64(0); offset < size; offset += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), size-offset)]
		if _, err := file.ReadAt(buf, offset); err != nil {
			return 0, err
		}
		sum = format.Checksum(sum, buf)
		advance()
	}
	return sum, nil
}
