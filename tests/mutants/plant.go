package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An edit replaces a run of tokens that occurs exactly once in a file. Spacing,
// line breaks and comments do not count, so rewording those breaks no fault.
type edit struct{ file, old, new string }

// plant writes edited copies of the files to a new folder in scratch, and an
// overlay that puts them in place.
func plant(edits []edit, scratch string) (overlay string, err error) {
	dir, err := os.MkdirTemp(scratch, "fault")
	if err != nil {
		return "", err
	}
	copies := map[string]string{}
	for _, e := range edits {
		source, edited := copies[e.file]
		if !edited {
			source = e.file
			copies[e.file] = filepath.Join(dir, strings.ReplaceAll(e.file, "/", "_"))
		}
		text, err := os.ReadFile(source)
		if err != nil {
			return "", err
		}
		changed, err := e.apply(string(text))
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(copies[e.file], []byte(changed), 0o600); err != nil {
			return "", err
		}
	}
	description, err := json.Marshal(struct{ Replace map[string]string }{copies})
	if err != nil {
		return "", err
	}
	overlay = filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, description, 0o600)
}

func (e edit) apply(source string) (string, error) {
	have, starts := tokens(source)
	want, _ := tokens(e.old)
	var found []int
	for i := 0; i+len(want) <= len(have); i++ {
		if slices.Equal(have[i:i+len(want)], want) {
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%s has %q %d times, not once: update the fault", e.file, e.old, len(found))
	}
	last := found[0] + len(want) - 1
	return source[:starts[found[0]]] + e.new + source[starts[last]+len(have[last]):], nil
}

func tokens(source string) (texts []string, starts []int) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, []byte(source), nil, 0)
	for at, kind, text := s.Scan(); kind != token.EOF; at, kind, text = s.Scan() {
		if text != "\n" { // a semicolon that only a line break implies
			texts, starts = append(texts, cmp.Or(text, kind.String())), append(starts, file.Offset(at))
		}
	}
	return texts, starts
}
