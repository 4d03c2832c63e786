//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func shoppingWorld(t *testing.T) *world {
	w := newWorld(t)
	require.NoError(t, os.CopyFS(w.path("features"), os.DirFS(filepath.Join(testbed.Root(), "stepsdk/internal/shopping/features"))))
	w.serve("shopping", "shopping")
	return w
}

// verdicts reads a Cucumber JSON report as "scenario: its first status other than passed".
func verdicts(t *testing.T, report string) []string {
	type step struct{ Result struct{ Status string } }
	var features []struct {
		Elements []struct {
			Name                 string
			Before, Steps, After []step
		}
	}
	require.NoError(t, json.Unmarshal([]byte(report), &features))
	var all []string
	for _, feature := range features {
		for _, scenario := range feature.Elements {
			steps := slices.Concat(scenario.Before, scenario.Steps, scenario.After)
			status := "passed"
			if i := slices.IndexFunc(steps, func(s step) bool { return s.Result.Status != "passed" }); i >= 0 {
				status = steps[i].Result.Status
			}
			all = append(all, scenario.Name+": "+status)
		}
	}
	return slices.Sorted(slices.Values(all))
}

func TestAGodogSuiteGivesTheSameResultsThroughStepmesh(t *testing.T) {
	t.Parallel()
	w := shoppingWorld(t)
	w.mustRun(0, "shopping features/passing.feature")
	w.mustRun(0, "stepmesh run features/passing.feature --team <shopping>")
	assert.Regexp(t, `noted for A note\s+attached note.txt \(text/plain, 10 bytes\)`, w.last.stdout.String())

	alone := w.mustRun(1, "shopping features")
	through := w.mustRun(1, "stepmesh run --team <shopping> --format json:stepmesh.json")
	assert.Equal(t, verdicts(t, w.read("godog.json")), verdicts(t, w.read("stepmesh.json")))
	for _, text := range []string{"expected: 6", `the steps were ["7 steps have begun"]`, "jammed", "the door is locked", "the alarm went off",
		"at stepsdk/internal/shopping/steps.go:"} {
		assert.Contains(t, through.stdout.String(), text)
	}

	w.stopTeam("shopping")
	hooks := func(log string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`left .*|the shop has closed`).FindAllString(log, -1))))
	}
	// godog tells an after-hook of a skip only if the skipped step is the last.
	skip := func(line string) bool { return strings.Contains(line, "A skipped step") }
	assert.Equal(t, slices.DeleteFunc(hooks(alone.stderr.String()), skip), slices.DeleteFunc(hooks(w.teams["shopping"].stderr.String()), skip))
}

func TestGodogScenariosKeepTheirStateApart(t *testing.T) {
	t.Parallel()
	w := shoppingWorld(t)
	feature := "Feature: Many\nScenario Outline: Basket\nGiven I am shopper<n>\nAnd a total of <n>\nWhen after 100ms I add <n> socks\nAnd the usual\n" +
		"Then a total of <total>\nAnd the receipt is for shopper<n>\nExamples:\n| n | total |\n"
	for n := range 200 {
		feature += fmt.Sprintf("| %d | %d |\n", n, 6*n+130)
	}
	w.write("many.feature", feature)
	assert.Contains(t, w.mustRun(0, "stepmesh run many.feature --team <shopping> --parallel 50").stdout.String(), "200 scenarios (200 passed)")
}
