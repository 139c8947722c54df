package zoocfg

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxFileSize is far above any real file, and stops a path that names a wrong one.
const maxFileSize = 4 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxFileSize)
	}
	return data, err
}

// readText returns a file as UTF-8 with \n line ends, however it was saved.
func readText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	text := decodeText(data)
	if strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s holds NUL bytes: expected text, saved as UTF-8", path)
	}
	return text, nil
}

func decodeText(data []byte) string {
	var text string
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		text = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		text = fromUTF16(data, binary.BigEndian)
	case utf8.Valid(data):
		text = string(data)
	default:
		text = fromLatin1(bytes.TrimPrefix(data, []byte("\ufeff")))
	}
	// Files that were joined have byte-order marks in the middle too, and DOS
	// editors end a file with Ctrl-Z.
	return strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(text, "\x1a"))
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

func fromLatin1(data []byte) string {
	var text strings.Builder
	for _, b := range data {
		text.WriteRune(rune(b))
	}
	return text.String()
}
