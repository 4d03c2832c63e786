//go:build unix

package acceptance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// press clicks an element of the picture.
func (b *tab) press(id string) {
	b.t.Helper()
	at := until[[2]float64](b, `((e) => e && (e.scrollIntoView({block: "nearest"}), e = e.getBoundingClientRect(), [e.x + 12, e.bottom - 12]))(document.querySelector(%s))`, "a[data-element="+id+"]")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *tab) colours(tones map[string]string) {
	b.t.Helper()
	for id, tone := range tones {
		until[bool](b, `!!document.querySelector(%s)`, "."+tone+"[data-element="+id+"]")
	}
}

func TestADiagramIsShownCheckedAndColouredByItsResult(t *testing.T) {
	w := newMortgages(t)
	w.startServer("--use hub=faulty")
	b := w.browser()
	b.signIn("ada")

	b.open("/projects/mortgages")
	b.click("cases")
	b.click("payout.bpmn")
	b.sees("main", "Run 3 scenarios")
	b.colours(map[string]string{"Apply": "good", "Check_order": "good"})
	b.press("Check_order")
	b.sees("li:target", `Notary receives "Deed order" from Hub`)
	b.inspect("diagram")

	b.fill("Mappings", "v1")
	b.click("Run 1 scenario")
	b.sees("h1", "failed")
	b.open("/runs/1/scenarios/0")
	b.colours(map[string]string{"Apply": "good", "Check_order": "bad", "Sign_deed": "none", "Cooling_off": "none"})
	b.sees("#tab-error", `"Check the order" (Check_order)`)
	b.inspect("diagram-failed")
	b.press("Apply")
	b.sees("li.chosen", "the loan is 199999.50 euros")

	w.mustRun(1, "stepmesh follow 1 --server <server> --format html:report.html")
	b.do(chromedp.Navigate("file://" + w.path("report.html")))
	b.colours(map[string]string{"Apply": "good", "Check_order": "bad"})
	b.press("Check_order")
	b.sees(".step:target", "failed")
	b.inspect("diagram-report")

	b.open("/projects/mortgages")
	w.write("split.bpmn", `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p"><exclusiveGateway id="g" name="&lt;b>Paid?"/></process>
		<BPMNDiagram><BPMNShape bpmnElement="g"><Bounds x="0" y="0" width="50" height="50"/></BPMNShape></BPMNDiagram></definitions>`)
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{w.path("split.bpmn")}))
	b.sees("#problems", `The exclusive gateway "<b>Paid?" (g) branches or joins`)
	b.colours(map[string]string{"g": "bad"})

	w.write("split.bpmn", `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p"><task id="t" name="nobody owns this"/></process></definitions>`)
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{w.path("split.bpmn")}))
	b.sees("main", "The file has no layout")
	b.sees("li", `Undefined step "nobody owns this"`)

	b.open("/projects/mortgages/run?path=cases")
	b.sees("#start", "Run 9 scenarios")
	b.fill("Mappings of diagrams", "v2, rest")
	b.sees("#start", "Run 6 scenarios")
}

func TestOurDiagramsLoadInBpmnJS(t *testing.T) {
	t.Parallel()
	viewer, err := os.ReadFile(filepath.Join(testbed.NodePackage(t, "bpmn-js"), "dist", "bpmn-modeler.production.min.js"))
	require.NoError(t, err)
	paths, _ := filepath.Glob(filepath.Join(testbed.Root(), "examples", "mortgage", "cases", "*.bpmn"))
	require.Len(t, paths, 3)
	b := newWorld(t).browser()
	b.do(chromedp.Evaluate[chromedp.Void](string(viewer)))
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		warnings, err := evaluate[[]string](b, `new BpmnJS({container: document.body, height: 700}).importXML(%s).then(({warnings}) => warnings.map((w) => w.message))`, string(source))
		require.NoError(t, err)
		assert.Empty(t, warnings, path)
	}
}
