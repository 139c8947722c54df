package zoocfg

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// decodeText reads what is not UTF-8 as Java's properties are, in Latin-1,
// unless a byte-order mark says that it is UTF-16.
func decodeText(data []byte) string {
	text := strings.TrimLeft(string(data), "\ufeff")
	if !utf8.ValidString(text) {
		text, _, _ = transform.String(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), text) // neither rejects any input
		text = strings.TrimSuffix(text, "\ufffd")                                                // half a UTF-16 unit, such as a newline that echo added
	}
	// Files that were joined have byte-order marks in the middle too, and DOS
	// editors end a file with Ctrl-Z.
	return strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(text, "\x1a"))
}
