package explore

import (
	"regexp"
	"strings"
)

// vocabulary is the words of paths that are the same in every run.
type vocabulary map[string]bool

var (
	word = regexp.MustCompile(`[\pL\pN]+`)
	// A time, a port or a process id may be the same in two runs and differ in the third.
	longNumber     = regexp.MustCompile(`\d.*\d.*\d`)
	sequenceNumber = regexp.MustCompile(`\d{10}(/|$)`)
	// The words of a UUID, with what joins them, are one name.
	wildcards = regexp.MustCompile(`\x00([^\pL\pN/]*\x00)+`)
)

// wildcard stands for * until the path is escaped. No valid path has it.
const wildcard = "\x00"

func withoutSequence(path string) string { return sequenceNumber.ReplaceAllString(path, wildcard+"$1") }

// learn compares two runs: a word that only one of them used is random.
func learn(first, second []Step) vocabulary {
	v, inFirst := vocabulary{}, wordsOf(first)
	for w := range wordsOf(second) {
		v[w] = inFirst[w] && !longNumber.MatchString(w)
	}
	return v
}

func wordsOf(steps []Step) vocabulary {
	words := vocabulary{}
	for _, s := range steps {
		for _, w := range word.FindAllString(withoutSequence(s.Path), -1) {
			words[w] = true
		}
	}
	return words
}

func (v vocabulary) classOf(s Step) class {
	s.Path = word.ReplaceAllStringFunc(withoutSequence(s.Path), func(w string) string {
		if v[w] {
			return w
		}
		return wildcard
	})
	s.Path = wildcards.ReplaceAllString(s.Path, wildcard)
	c := exactly(s)
	c.shape = strings.ReplaceAll(c.shape, escape(wildcard), "*")
	return c
}
