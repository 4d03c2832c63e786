//go:build unix

package acceptance

import (
	"os"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	openingSteps = "# ours\n\nStep: {who:word} opens\n  Given alpha books <who>\n"
	usingOpening = "Feature: F\n  Scenario: S\n    Given Noor opens\n"
)

func (w *world) store(path string, base int, text string) {
	w.must("ada", "FileService/ChangeFiles", object{"project": "shop", "changes": []object{{"path": path, "baseRevision": base, "text": text}}})
}

func (b *tab) altShift(letter rune) {
	key := kb.Keys[letter]
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
		Type: "keyDown", Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows, Modifiers: int64(chromedp.ModifierAlt | chromedp.ModifierShift),
	})
	require.NoError(b.t, err)
}

// selectLines selects whole lines, as Shift and the arrows do.
func (b *tab) selectLines(first, last int) {
	b.line(first)
	b.keys(kb.Home)
	for range last - first + 1 {
		key := kb.Keys[[]rune(kb.ArrowDown)[0]]
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
			Type: "keyDown", Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows, Modifiers: int64(chromedp.ModifierShift),
		})
		require.NoError(b.t, err)
	}
}

func TestALeadWritesAStepsFile(t *testing.T) {
	t.Parallel()
	b := editing(t, usingOpening)
	name := func(button, label, text string) {
		b.click(button)
		b.fill(label, text)
		b.keys("\r")
		until[bool](b, `!document.querySelector("dialog[open]")`)
	}
	b.click("Files")
	name("New file", "Name", "ours.steps")
	b.sees(".painted .comment", "A composite step is")
	b.sees("#problems", "None.")
	until[bool](b, `!document.querySelector("#run, #run-one")`)
	b.control("a")
	b.paste("# language: nl\nStep: {who:word} opens\n  Stel na 2 dagen [alpha] ")
	b.sees(".painted .wait", "na 2 dagen")
	b.keys("boo")
	b.sees("#completions", "alpha books")
	b.keys("\t<")
	b.sees("#completions", "<who>")
	b.keys("\t\rEn nobody has this\r")
	b.holds("# language: nl\nStep: {who:word} opens\n  Stel na 2 dagen [alpha] alpha books <who>\n  En nobody has this\n  ")
	b.sees(".margin > :nth-child(3)", "alpha")
	b.sees(".margin > :nth-child(4)", "undefined")
	b.paste("En beta lists:\n    | <who> |\nStep: rows:\n  Stel beta lists:\n    <table>\n")
	for class, text := range map[string]string{"heading": "Step:", "tag": "[alpha]", "value": "{who:word}", "keyword": "Stel"} {
		b.sees(".painted ."+class, text)
	}
	b.sees(".painted .value", "<table>")
	b.sees(".margin > :nth-child(8)", "beta")
	b.control("s")
	b.sees("#saved", "Saved")
	b.line(2)
	b.click("Where is it used?")
	b.sees("#inspector a", "a.feature:2")
	b.inspect("editor-steps")

	b.click("Files")
	name("Rename or move ours.steps", "New path", "parts/opening")
	b.write("more.steps", "\ufeffStep: more\r\n  Given beta books more\r\n")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{b.path("more.steps")}))
	b.click("Delete more.steps")
	b.sees("#question", "Delete more.steps?")
	b.click("Delete")
	until[bool](b, `!document.querySelector("#entries").innerText.includes("more.steps")`)
	b.click("Deleted files")
	b.click("See and restore more.steps")
	b.click("Restore")
	b.holds("Step: more\n  Given beta books more\n")
	b.store("more.steps", 3, "# theirs\nStep: more\n  Given beta books more\n")
	b.line(3)
	b.paste("  And beta books mine\n")
	b.control("s")
	b.sees("#notices", "together with the changes")
	assert.Equal(t, "# theirs\nStep: more\n  Given beta books more\n  And beta books mine\n", b.stored("more.steps"))
	assert.Contains(t, b.stored("parts/opening.steps"), "opens")

	b.open("/projects/shop/run")
	b.sees("#start", "Run 1 scenario")
	assert.NotRegexp(t, `steps|parts`, b.text(".choices"))
}

func TestALeadJumpsToADefinition(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("beta.steps", "Step: first\n  Given beta books a\n\nStep: beta greets {who:word}\n  Given beta notes \"<b>hi</b> <who>\"\n")
	w.probe("beta", "PROBE_STEPS=beta.steps")
	w.shared("", "alpha", "beta")
	b := w.browser()
	w.store("a.feature", 0, usingOpening+"    And beta greets Sam\n")
	w.store("100% #1/a.steps", 0, openingSteps+"Step: twice\n  Given Sam opens\n")
	b.signIn("ada")
	b.open(editorPage)

	b.line(4)
	b.click("Go to its definition")
	b.sees("#published .current", "Step: beta greets {who:word}")
	b.sees("#published", "<b>hi</b>")
	b.inspect("editor-published")
	b.click("Close")
	b.line(2)
	b.keys(" draft")
	b.altShift('d')
	b.sees("#notices", "a line that uses a composite step")
	b.line(3)
	b.altShift('d')
	b.sees(".editor .current", "Step: {who:word} opens")

	at := until[[2]float64](b, `((box) => [box.x + 90, box.y + 9])(document.querySelector(".painted").children[5].getBoundingClientRect())`)
	b.line(1)
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ButtonModifiers(chromedp.ModifierCtrl)))
	b.sees(".editor .current", "Step: {who:word} opens")

	b.open(editorPage)
	b.sees("#banner", "your draft")
	b.sees(".painted", "Scenario: S draft")
	b.line(5)
	b.paste("    And ")
	b.keys("twi")
	b.sees("#completions", "twice this project")
}

func TestALeadTurnsLinesIntoACompositeStep(t *testing.T) {
	t.Parallel()
	const (
		top    = "Feature: F\n  Scenario: S\n    Given alpha books first\n"
		before = top + "    And alpha books Noor\n    When beta counts to 80\n    And beta books last\n"
		steps  = "Step: {who:word} pays {number:int}\n  Given alpha books <who>\n  When beta counts to <number>\n"
	)
	b := editing(t, before)
	b.selectLines(4, 5)
	b.altShift('c')
	b.fill("Sentence", "alpha books Noor")
	b.sees("#extraction", "would be ambiguous")
	b.refused(400)

	b.fill("Sentence", "Noor pays 80")
	b.fill("Name for Noor", "who")
	b.sees("#extraction pre", "Step: {who:word} pays {number:int}")
	b.inspect("editor-extraction")
	b.store("a.feature", 1, "# theirs\n"+before)
	b.click("Make it")
	b.sees("#extraction", "Nothing was changed")
	b.click("Back")
	b.holds(before)
	code, _ := b.call("ada", "FileService/GetFile", object{"project": "shop", "path": "a.steps"})
	assert.Equal(t, "not_found", code)

	b.click("Save")
	b.holds("# theirs\n" + before)
	b.sees("#notices", "together with the changes")
	b.selectLines(5, 6)
	b.click("Make a step")
	b.fill("Sentence", "Noor pays 80")
	b.fill("Name for Noor", "who")
	b.store("a.steps", 0, openingSteps)
	b.click("Make it")
	b.sees("#notices", "the new step in a.steps")
	const after = "# theirs\n" + top + "    And Noor pays 80\n    When beta books last\n"
	b.holds(after)
	b.sees("#saved", "Saved")
	assert.Equal(t, after, b.stored("a.feature"))
	assert.Equal(t, openingSteps+"\n"+steps, b.stored("a.steps"))
	b.sees(".margin > :nth-child(5)", "this project")
	b.click("Run")
	b.sees("#trial", "Passed")
	assert.Equal(t, []string{"alpha books first", "alpha books Noor", "beta counts 80", "beta books last"}, b.entries())

	b.store("a.steps", 2, "Step: {who:word} pays {n:int}\n  Given alpha books <who>\n  And alpha fails\n  And beta counts to <n>\n")
	b.click("Run")
	b.sees("#trial", "Held")
	b.sees(".margin > :nth-child(5)", "failed")
	b.sees("#inspector", "In the trial: failed")
}

func TestAStaleStepsFileKeepsBothFilesFromBeingSaved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.store("a.feature", 0, usingOpening)
	w.store("a.steps", 0, openingSteps)
	answer := w.must("ada", "CatalogService/ExtractSteps", object{
		"project": "shop", "file": object{"path": "a.feature", "text": usingOpening}, "firstLine": 3, "lastLine": 3, "sentence": "Noor arrives", "stepsPath": "a.steps",
	})
	w.store("a.steps", 1, "# theirs\n"+openingSteps)
	own := object{"path": "a.feature", "baseRevision": 1, "text": answer.text("text")}
	code, _ := w.call("ada", "FileService/ChangeFiles", object{"project": "shop", "changes": []any{own, answer.get("stepsChange")}})
	assert.Equal(t, "aborted", code)
	assert.Equal(t, usingOpening, w.stored("a.feature"))
	assert.Equal(t, "# theirs\n"+openingSteps, w.stored("a.steps"))
}

func TestPushAndPullCarryStepsFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.env = append(w.env, "STEPMESH_TOKEN="+w.vars["ada"])
	w.write("features/a.feature", usingOpening)
	w.write("features/a.steps", openingSteps)
	w.mustRun(0, "stepmesh push features/a.feature")
	w.mustRun(0, "stepmesh run --stored")
	assert.Equal(t, []string{"alpha books Noor"}, w.entries())

	w.store("features/a.steps", 1, "# edited\n"+openingSteps)
	w.store("parts/b.steps", 0, "# new\n")
	w.mustRun(0, "stepmesh pull features/a.feature")
	assert.Equal(t, "# edited\n"+openingSteps, w.read("features/a.steps"))
	assert.NoFileExists(t, w.path("parts/b.steps"))
	w.mustRun(0, "stepmesh pull")
	assert.Equal(t, "# new\n", w.read("parts/b.steps"))

	assert.Contains(t, w.run("stepmesh run --format junit:features/a.steps").stderr.String(), "would overwrite features/a.steps")
	require.NoError(t, os.Remove(w.path("features/a.steps")))
	assert.Contains(t, w.mustRun(0, "stepmesh push").stdout.String(), "deleted features/a.steps")
}

func TestTheFirstProjectTakesStepsFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.write("features/a.feature", usingOpening)
	w.write("features/parts/a.steps", openingSteps)
	w.write("server.yaml", w.expand("teams: [<alpha>]\nfirst-project: shop\n"))
	w.startServer("--config server.yaml")
	assert.Equal(t, openingSteps, w.stored("features/parts/a.steps"))
}
