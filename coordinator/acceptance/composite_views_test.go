//go:build unix

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestEveryViewShowsTheWrittenStepItsFreshValuesAndNoSecret(t *testing.T) {
	testbed.Program(t, "pdftotext")
	const secret = "p4ss-of-the-config"
	w := newWorld(t)
	w.env = append(w.env, "PLANTED="+secret)
	w.shared("params: {planted: {env: PLANTED}}\n", "alpha", "beta")
	w.write("features/people.steps", `Step: {who:word} signs up
  Given alpha books <who>
  And beta files:
    """
    number ${new.number}
    """
Step: somebody pays with {card:string}
  When alpha holds until paid
  And the bank hears of <card>
Step: the bank hears of {card:word}
  * beta fails with no credit on <card>
  * alpha books never
`)
	w.write("features/a.feature", `Feature: Journeys
Scenario: Buying
  Given ${new.word} signs up
  When somebody pays with "${param.planted}"
  Then [beta] beta books shoes
`)
	const places = "features/a.feature:4, in features/people.steps:11"
	w.background = w.start("stepmesh run")
	w.await("the payment is held", func() bool { return len(w.ledger()) == 3 })
	word := strings.TrimPrefix(w.ledger()[0].Entry, "books ")
	number := strings.TrimPrefix(w.ledger()[1].Entry, "files number ")
	fresh := []string{"alpha books " + word, "${new.number} = " + number}

	b := w.browser()
	b.signIn("ada")
	b.open("/runs/1/scenarios/0")
	b.sees(".composite.running li.running", "alpha holds until paid")
	b.sees(".composite.passed", "Given ${new.word} signs up")
	assert.NotContains(t, b.text(".steps"), "alpha books ${new.word}")
	w.write("paid", "")
	b.sees(".composite .composite li.failed", "beta fails with no credit on [hidden]")
	b.sees("#tab-error", places)
	b.do(chromedp.Click(chromedp.CSS(".composite.passed summary")))
	for _, value := range fresh {
		b.sees(".composite.passed", value)
	}
	b.inspect("composite")
	b.open("/runs/1/scenarios/0?step=all&tab=trace")
	b.sees("#tab-trace", `In When somebody pays with "${param.planted}" › And the bank hears of ${param.planted}`)
	b.open("/runs/1")
	b.sees("main", "failed after 1 of 3 steps")

	require.Equal(t, 1, w.finish(w.background).status())
	assert.Contains(t, w.last.stdout.String(), "3 steps (1 passed, 1 skipped, 1 failed)")
	w.write("shown", w.last.String()+w.mustRun(0, "stepmesh trace").String())
	for _, format := range []string{"pretty", "junit", "json", "message", "html", "pdf"} {
		w.mustRun(0, fmt.Sprintf("stepmesh report 1 --format %s:out.%[1]s", format))
	}
	w.mustRun(0, "pdftotext -raw out.pdf")
	for _, file := range []string{"out.pretty", "out.junit", "out.json", "out.message", "out.html", "out.txt"} {
		for _, text := range append(fresh, places, "${new.word} signs up", "no credit on [hidden]") {
			assert.Contains(t, w.read(file), text, file)
		}
	}
	assert.Equal(t, 3, strings.Count(w.read("out.message"), `"testStepFinished"`))
	w.nowhere(secret)

	b.do(chromedp.Navigate("file://" + w.path("out.html")))
	b.sees(".inner .inner", places)
	assert.NotContains(t, b.text("section"), fresh[0])
	b.inspect("composite-report")
}

func TestATrialShowsTheWorstResultOfACompositeStepBesideItsLine(t *testing.T) {
	w := newWorld(t)
	w.write("alpha.steps", "Step: it is half done\n* alpha books one\n* alpha fails\n* alpha books two\n")
	w.probe("alpha", "PROBE_STEPS=alpha.steps")
	w.shared("", "alpha")
	w.write("features/a.feature", "Feature: Halves\nScenario: One\nGiven it is half done\n")
	w.mustRun(0, "stepmesh push")
	b := w.browser()
	b.signIn("ada")
	b.open("/projects/shop/files/features/a.feature")
	b.click("Run")
	b.sees("#trial", "Held")
	b.sees("#editor", "alpha · failed")
}

func TestADiagramsElementHasTheColourOfItsWholeCompositeStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.write("features/a.steps", "Step: it is half done\n* alpha books one\n* alpha fails\n* alpha books two\n")
	w.write("features/a.bpmn", `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p"><task id="t" name="it is half done"/></process>
		<BPMNDiagram><BPMNShape bpmnElement="t"><Bounds x="0" y="0" width="100" height="80"/></BPMNShape></BPMNDiagram></definitions>`)
	w.mustRun(1, "stepmesh run features/a.bpmn --team <alpha> --format html:out.html")
	assert.Regexp(t, `<a [^>]*(class="bad[^>]*data-element="t"|data-element="t"[^>]*class="bad)`, w.read("out.html"))
	assert.Contains(t, w.read("out.html"), "(t), in features/a.steps:3")
}
