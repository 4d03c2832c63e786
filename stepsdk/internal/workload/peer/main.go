// Peer runs the benchmarks' scenarios in one process, with godog at its best.
//
//	peer PATTERNS FEATURES
package main

import (
	"os"
	"regexp"
	"runtime"

	"github.com/cucumber/godog"

	"github.com/stepmesh/stepmesh/stepsdk/internal/workload"
)

var handlers = map[string]any{"i": func(int) {}, "si": func(string, int) {}, "is": func(int, string) {}, "ss": func(string, string) {}}

func main() {
	steps := workload.Read(os.Args[1])
	compiled := make([]*regexp.Regexp, len(steps))
	functions := make([]any, len(steps))
	for i, step := range steps {
		compiled[i] = regexp.MustCompile(step.Pattern)
		functions[i] = handlers[step.Kinds]
	}
	os.Exit(godog.TestSuite{
		ScenarioInitializer: func(sc *godog.ScenarioContext) {
			for i := range steps {
				sc.Step(compiled[i], functions[i])
			}
		},
		Options: &godog.Options{Format: "progress", NoColors: true, Paths: os.Args[2:], Concurrency: runtime.NumCPU()},
	}.Run())
}
