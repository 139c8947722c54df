// Command api compares the exported API with its record, api.txt: one line for each
// thing that a program can rely on. A line that is gone breaks such a program. With
// -record it takes in new lines, and never drops one. Run it from the module's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

const recordPath = "tests/api/api.txt"

func main() {
	record := flag.Bool("record", false, "take in additions, which are then for good")
	flag.Parse()
	if err := run(*record); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(record bool) error {
	present, err := presentAPI()
	if err != nil {
		return err
	}
	text, err := os.ReadFile(recordPath)
	if err != nil {
		return err
	}
	recorded := slices.Sorted(strings.Lines(string(text)))
	switch gone, added := without(recorded, present), without(present, recorded); {
	case gone != "":
		return errors.New("these have changed or are gone, which breaks programs written against a release:\n" + gone)
	case added != "" && record:
		return os.WriteFile(recordPath, []byte(strings.Join(present, "")), 0o644)
	case added != "":
		return errors.New("the API has grown. If that is meant to stay for good, run make api RECORD=1:\n" + added)
	}
	return nil
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "")
}

// presentAPI reads what the compiler exports of each importable package.
func presentAPI() ([]string, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}", "./...")
	list.Stderr = os.Stderr
	listed, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	d := description{seen: map[string]bool{}}
	for line := range strings.Lines(string(listed)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		name, path, exportFile := fields[0], fields[1], fields[2]
		if name == "main" || regexp.MustCompile(`/(internal|tests)(/|$)`).MatchString(path) {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(exportFile) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			return nil, err
		}
		d.addPackage(pkg)
	}
	slices.Sort(d.lines)
	return slices.Compact(d.lines), nil
}
