package zoocfg

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// loginModule is one entry of a JAAS file:
//
//	Section { class flag option="value" ... ; ... };
type loginModule struct {
	class   string
	options map[string]string
	line    int
}

// jaasParser stops at its first error. Errors never quote the text, since any
// part of it may be a password.
type jaasParser struct {
	rest string
	line int
	err  error
}

func parseJAAS(text string) (map[string][]loginModule, error) {
	p := &jaasParser{rest: text, line: 1}
	sections := map[string][]loginModule{}
	for p.skipBlanks(); p.rest != ""; p.skipBlanks() {
		name := p.word("a section's name")
		if _, repeated := sections[name]; repeated {
			p.fail("a section that is not there already")
		}
		p.expect("{")
		var modules []loginModule
		for p.err == nil && !p.accept("}") {
			modules = append(modules, p.module())
		}
		p.accept(";")
		sections[name] = modules
	}
	return sections, p.err
}

func (p *jaasParser) module() loginModule {
	m := loginModule{class: p.word(`a login module or "}"`), options: map[string]string{}}
	m.line = p.line
	const flags = "required, requisite, sufficient or optional"
	if !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(p.word(flags))) {
		p.fail(flags)
	}
	for p.err == nil && !p.accept(";") {
		name := p.word(`an option or ";"`)
		p.expect("=")
		m.options[name] = p.word("a value in quotes")
	}
	return m
}

func (p *jaasParser) fail(expected string) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: expected %s", p.line, expected)
	}
	p.rest = ""
}

func (p *jaasParser) advance(n int) {
	p.line += strings.Count(p.rest[:n], "\n")
	p.rest = p.rest[n:]
}

func (p *jaasParser) skipBlanks() {
	for {
		p.advance(len(p.rest) - len(trimLeft(p.rest)))
		switch {
		case strings.HasPrefix(p.rest, "//"), strings.HasPrefix(p.rest, "#"):
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.advance(len(comment))
		case strings.HasPrefix(p.rest, "/*"):
			comment, _, closed := strings.Cut(p.rest[len("/*"):], "*/")
			if !closed {
				p.fail(`"*/" to end the comment`)
				return
			}
			p.advance(len(comment) + len("/**/"))
		default:
			return
		}
	}
}

func (p *jaasParser) accept(mark string) (found bool) {
	p.skipBlanks()
	p.rest, found = strings.CutPrefix(p.rest, mark)
	return found
}

func (p *jaasParser) expect(mark string) {
	if !p.accept(mark) {
		p.fail(`"` + mark + `"`)
	}
}

// word reads a bare word or a quoted string.
func (p *jaasParser) word(what string) string {
	for _, quote := range `"'` {
		if p.accept(string(quote)) {
			return p.quoted(quote)
		}
	}
	rest := strings.TrimLeftFunc(p.rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune("._-$*@", r)
	})
	word := p.rest[:len(p.rest)-len(rest)]
	if p.rest = rest; word == "" {
		p.fail(what)
	}
	return word
}

func (p *jaasParser) quoted(quote rune) string {
	var text strings.Builder
	escaped := false
	for i, r := range p.rest {
		if r == '\n' {
			break
		}
		switch {
		case escaped:
			text.WriteRune(escapedRune(r))
		case r == quote:
			p.advance(i + 1)
			return text.String()
		case r != '\\':
			text.WriteRune(r)
		}
		escaped = !escaped && r == '\\'
	}
	p.fail("a closing quote")
	return ""
}
