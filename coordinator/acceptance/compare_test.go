//go:build unix

package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARunIsComparedWithTheReportOfGodog(t *testing.T) {
	t.Parallel()
	w := shoppingWorld(t)
	w.mustRun(1, "shopping features")
	w.mustRun(1, "stepmesh run --team <shopping>")
	assert.Contains(t, w.mustRun(0, "stepmesh compare 1 godog.json").stdout.String(), "Run 1 agrees with the report")

	w.mustRun(0, "stepmesh run features/passing.feature --team <shopping>")
	assert.Regexp(t, `missing: .*\n  run 2: +not there\n  report: failed after \d passing step`, w.mustRun(1, "stepmesh compare 2 godog.json").stdout.String())
	assert.Contains(t, w.mustRun(1, "stepmesh compare 2 godog.json --format json").stdout.String(), `"same": false`)

	w.write("cut.json", w.read("godog.json")[:500])
	assert.Contains(t, w.mustRun(2, "stepmesh compare 1 cut.json").stderr.String(), "cut.json: the file is cut off")
}

func TestASharedCoordinatorsRunIsComparedOnceItHasFinished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("features/a.feature", "Feature: Pay\n  Scenario: Slowly\n    Given alpha holds until gate\n")
	w.write("junit.xml", `<testsuite name="Cucumber"><testcase classname="Pay" name="Slowly"/></testsuite>`)
	w.mustRun(0, "stepmesh run --detach")
	assert.Contains(t, w.mustRun(2, "stepmesh compare 1 junit.xml").stderr.String(), "run 1 has not finished")

	w.write("gate", "")
	w.awaitRun(1)
	assert.Equal(t, "Run 1 agrees with the report: 1 scenario alike.\n", w.mustRun(0, "stepmesh compare 1 junit.xml").stdout.String())
}
