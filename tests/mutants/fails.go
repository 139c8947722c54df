package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// fails is the check that one test fails, and for the right reason.
type fails struct {
	pkg    string // its folder
	test   string // perhaps with a subtest, as in "TestOrder/standalone"
	saying string // part of what it must print
}

func (f fails) catch(overlay string, ran *controls) (string, error) {
	ran.mu.Lock()
	if !slices.Contains(ran.tests[f.pkg], f.test) {
		ran.tests[f.pkg] = append(ran.tests[f.pkg], f.test)
	}
	ran.mu.Unlock()
	return f.test, f.judge(goTest(overlay, f.pkg, []string{f.test}))
}

func (f fails) judge(r testRun) error {
	switch {
	case r.outcomes[f.test] != "fail":
		return fmt.Errorf("%s did not run and fail\n%s", f.test, r.output)
	case !strings.Contains(r.output, f.saying):
		return fmt.Errorf("%s failed without saying %q\n%s", f.test, f.saying, r.output)
	}
	return nil
}

func passTests(byPackage map[string][]string) (err error) {
	for _, pkg := range slices.Sorted(maps.Keys(byPackage)) {
		r := goTest("", pkg, byPackage[pkg])
		unpassed := slices.DeleteFunc(byPackage[pkg], func(test string) bool { return r.outcomes[test] == "pass" })
		if len(unpassed) > 0 {
			err = errors.Join(err, fmt.Errorf("the real code does not pass %v in %s\n%s", unpassed, pkg, r.output))
		}
	}
	return err
}

// testRun is what go test reported.
type testRun struct {
	outcomes map[string]string // "pass", "fail" or "skip", for each test that ended
	output   string
}

func goTest(overlay, pkg string, tests []string, flags ...string) testRun {
	var patterns []string
	for _, test := range tests {
		patterns = append(patterns, "^"+strings.ReplaceAll(test, "/", "$/^")+"$")
	}
	cmd := exec.Command("go", "test", "-json", "-count=1", "-vet=off", "-tags=durability", "-overlay="+overlay,
		"-run", strings.Join(patterns, "|"), "./"+pkg)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(os.Environ(), "ZKD_TEST_OVERLAY="+overlay) // for the binary that package procs builds
	events, err := cmd.CombinedOutput()
	r := parseRun(events)
	if err != nil {
		r.output += err.Error()
	}
	return r
}

func parseRun(events []byte) testRun {
	outcomes := map[string]string{}
	var output strings.Builder
	for line := range bytes.Lines(events) {
		var event struct{ Action, Test, Output string }
		if json.Unmarshal(line, &event) != nil {
			event.Output = string(line) // the go command's own complaint
		}
		output.WriteString(event.Output)
		if slices.Contains([]string{"pass", "fail", "skip"}, event.Action) {
			outcomes[event.Test] = event.Action
		}
	}
	return testRun{outcomes, output.String()}
}
