// Package workload gives the benchmarks' team and their peer the same empty steps.
package workload

import (
	"log"
	"os"
	"regexp"
	"strings"
)

// Step is a regular expression, and the kinds of its groups: i for a number, s for a text.
type Step struct{ Pattern, Kinds string }

var group = regexp.MustCompile(`\([^?]`)

// Read reads a file with a pattern on each line.
func Read(path string) (steps []Step) {
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		step := Step{Pattern: strings.TrimSpace(line)}
		for _, at := range group.FindAllStringIndex(line, -1) {
			if strings.HasPrefix(line[at[0]:], `(\d+)`) {
				step.Kinds += "i"
			} else {
				step.Kinds += "s"
			}
		}
		steps = append(steps, step)
	}
	return steps
}
