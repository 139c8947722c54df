package control

import (
	"strings"
	"unicode/utf8"
)

// data is a node's bytes in JSON: Text if they are UTF-8, and otherwise Base64.
type data struct {
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

// dataOf shows no more than the first most bytes.
func dataOf(bytes string, most int) data {
	shown := bytes[:min(len(bytes), most)]
	if !utf8.ValidString(bytes) {
		return data{Base64: []byte(shown)}
	}
	shown = strings.ToValidUTF8(shown, "") // the cut may have split a character
	return data{Text: &shown}
}

func (d data) isGiven() bool { return d.Text != nil || d.Base64 != nil }

// check takes the name of what has the data, for its error.
func (d data) check(owner string) error {
	if d.Text != nil && d.Base64 != nil {
		return invalid("%s has both text and base64", owner)
	}
	return nil
}

func (d data) bytes() string {
	if d.Text != nil {
		return *d.Text
	}
	return string(d.Base64)
}
