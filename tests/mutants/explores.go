package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const scenarios = "client/internal/explored"

// explores is the check that Explore makes a happy-path scenario fail, and for the right reason.
type explores struct {
	test   string
	saying string // part of the finding
	faults int    // how many it takes
	runs   int    // the budget
}

func (x explores) run(overlay string) testRun {
	return goTest(overlay, scenarios, []string{x.test}, "-faults", strconv.Itoa(x.faults), "-runs", strconv.Itoa(x.runs))
}

func (x explores) catch(overlay string, ran *controls) (string, error) {
	ran.mu.Lock()
	ran.explorations = append(ran.explorations, x)
	ran.mu.Unlock()
	return x.judge(x.run(overlay))
}

// judge returns the schedule that was found. A scenario that fails without a fault has none.
func (x explores) judge(r testRun) (string, error) {
	if err := (fails{scenarios, x.test, x.saying}).judge(r); err != nil {
		return "", err
	}
	_, rest, _ := strings.Cut(r.output, x.saying)
	found := regexp.MustCompile(`ZKTEST_REPLAY=(\S+)`).FindStringSubmatch(rest)
	if found == nil || strings.Count(found[1], ",")+1 != x.faults {
		return "", fmt.Errorf("%s did not fail by a schedule of %d faults\n%s", x.test, x.faults, r.output)
	}
	return found[1], nil
}

func passExplorations(all []explores) (err error) {
	for _, x := range all {
		if r := x.run(""); r.outcomes[x.test] != "pass" {
			err = errors.Join(err, fmt.Errorf("the real code does not pass %s\n%s", x.test, r.output))
		}
	}
	return err
}
