package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An edit replaces text that occurs exactly once in a file.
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
		if count := strings.Count(string(text), e.old); count != 1 {
			return "", fmt.Errorf("%s has %q %d times, not once: update the fault", e.file, e.old, count)
		}
		if err := os.WriteFile(copies[e.file], []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o600); err != nil {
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
