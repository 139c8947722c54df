package sasl

import (
	"errors"
	"fmt"
	"strings"
)

const blanks = " \t\r\n"

// directives are a response's name=value pairs, by lower-case name.
type directives map[string]string

func parseDirectives(text string) (directives, error) {
	found := directives{}
	for {
		if text = strings.TrimLeft(text, blanks+","); text == "" {
			return found, nil
		}
		name, rest, ok := strings.Cut(text, "=")
		if !ok {
			return nil, errors.New("a directive has no value")
		}
		name = strings.ToLower(strings.TrimRight(name, blanks))
		if _, repeated := found[name]; repeated {
			return nil, fmt.Errorf("directive %q is repeated", name)
		}
		if found[name], text, ok = cutValue(strings.TrimLeft(rest, blanks)); !ok {
			return nil, fmt.Errorf("directive %q lacks its closing quote", name)
		}
	}
}

// cutValue splits a bare or quoted value off the front of text.
func cutValue(text string) (value, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		value, rest, _ = strings.Cut(text, ",")
		return strings.TrimRight(value, blanks), rest, true
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return "", "", false
}
