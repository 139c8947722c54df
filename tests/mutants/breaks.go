package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
)

const usualSeeds = 2000

// breaks is the check that random seeds of the simulator trip an invariant.
type breaks struct {
	invariants string // any one of these, as in "I5,I7"
	seeds      int    // how many may be tried; zero for usualSeeds
}

func (b breaks) catch(overlay string, ran *controls) (string, error) {
	budget := cmp.Or(b.seeds, usualSeeds)
	output, status := simulate(overlay, budget, b.invariants)
	caught := regexp.MustCompile(`(?m)^seed (\d+) breaks (\w+):`).FindSubmatch(output)
	if status == nil || caught == nil {
		return "", fmt.Errorf("%s did not trip in %d seeds\n%s", b.invariants, budget, output)
	}
	seed, err := strconv.Atoi(string(caught[1]))
	ran.mu.Lock()
	defer ran.mu.Unlock()
	ran.seeds = max(ran.seeds, seed)
	return fmt.Sprintf("%s in %d seeds", caught[2], seed), err
}

func passSeeds(seeds int) error {
	if seeds == 0 {
		return nil
	}
	if output, err := simulate("", seeds, ""); err != nil {
		return fmt.Errorf("the real code fails the same seeds: %w\n%s", err, output)
	}
	return nil
}

func simulate(overlay string, seeds int, only string) ([]byte, error) {
	return exec.Command("go", "run", "-overlay="+overlay, "./server/internal/sim/cmd/sim", "-seeds", strconv.Itoa(seeds), "-only="+only).CombinedOutput()
}
