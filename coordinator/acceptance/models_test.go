//go:build unix

package acceptance

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

const liftsModel = `Model: Lifts

Categories:
  load: empty, full
  floor: ground, top, roof (S)
Results:
  moves: yes, no
Constraints:
  If load is full, then moves is no
  If floor is roof, then load is empty

Scenario Outline: <load> at <floor>
  Given alpha books <floor>-<moves>
`

func TestAModelIsEditedAndRunInTheBrowser(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha", "beta")
	b := w.browser()
	w.write("lifts.cdt", liftsModel)
	b.signIn("ada")
	b.open("/projects/shop")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{w.path("lifts.cdt")}))
	b.sees("main", "lifts.cdt")
	b.open("/projects/shop/files/lifts.cdt")
	b.sees("#summary", "3 tests: proved minimal; 1 to be filled in by a person.")
	b.sees("#suite", "empty roof to be filled in")
	b.sees("#coverage", "floor is roof ●")
	b.sees("#problems", `Line 7: no constraint yields the result "moves is yes"`)
	b.sees("#problems", "a test has no expected result")
	b.sees(".margin", "alpha")
	b.click("Run test 2")
	b.sees("#suite", "2 passed full top no")
	assert.Equal(t, []string{"alpha books top-no"}, b.entries())
	b.inspect("model")

	b.line(10)
	b.keys("\rIf flor is roof, then moves is yes")
	b.sees("#problems", `Line 11: there is no category "flor"; the nearest is "floor"`)
	b.sees("#summary", "when the problems are mended")
	b.inspect("model-mistyped")
	b.control("a")
	b.paste(liftsModel)
	b.sees("#summary", "3 tests")
	b.click("Write them into the model")
	b.sees("#summary", "with 3 kept")
	b.line(19)
	b.keys("\b\b\b\b\b\b\b\byes |")
	b.sees("#suite", "empty roof yes")
	b.click("Write them into the model")
	b.sees(".painted", "| empty | roof | yes |")
	b.sees("#summary", "3 tests, with 3 kept: proved minimal.")
	b.control("\r")
	b.sees("#trial", "3 of 3 scenarios done")
	b.sees("#trial", "Passed")
	b.control("s")
	b.sees("#saved", "Saved")
	assert.Contains(t, b.stored("lifts.cdt"), "| full  | top    | no    |\n  | empty | roof   | yes   |\n")

	b.click("passed")
	b.click("lifts.cdt:")
	b.sees("#suite .current", "full ground no")
}

func TestANewModelStartsFromOneThatWorks(t *testing.T) {
	t.Parallel()
	b := editing(t, "Feature: A\n")
	for name, summary := range map[string]string{"parcels.cdt": "2 tests: proved minimal.", "browsers.pict": "5 tests for 5 valid pairs"} {
		b.click("Files")
		b.click("New file")
		b.fill("Name", name)
		b.keys("\r")
		b.sees("#summary", summary)
		b.sees("#problems", "undefined")
	}
}

func TestModelsArePushedRunAndPulled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	const pict = "A: x, y\n\n# Scenario Outline: <A>\n#   Given alpha books <A>\n"
	w.write("features/lifts.cdt", liftsModel)
	w.write("features/two.pict", pict)
	w.mustRun(0, "stepmesh push")
	w.mustRun(0, "rm features/lifts.cdt features/two.pict")
	w.must("ada", "RunService/SubmitRun", object{"project": "shop", "selection": object{"tags": []string{"not @unfilled"}}})
	w.mustRun(0, "stepmesh follow 1")
	assert.ElementsMatch(t, []string{"alpha books ground-no", "alpha books top-no", "alpha books x", "alpha books y"}, w.entries())
	w.mustRun(0, "sh -c 'mkdir other && cd other && stepmesh pull .'")
	assert.Equal(t, pict, w.read("other/features/two.pict"))
}
