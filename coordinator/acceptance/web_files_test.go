//go:build unix

package acceptance

import (
	"archive/zip"
	"io/fs"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const editorPage = "/projects/shop/files/a.feature"

func (w *world) stored(path string) string {
	return w.must("ada", "FileService/GetFile", object{"project": "shop", "path": path}).text("text")
}

// editing returns a browser in which ada has a file open.
func editing(t *testing.T, text string) *tab {
	w := newWorld(t)
	w.shared("", "alpha", "beta")
	b := w.browser()
	w.must("ada", "FileService/ChangeFiles", object{"project": "shop", "changes": []object{{"path": "a.feature", "text": text}}})
	b.signIn("ada")
	b.open(editorPage)
	return b
}

func (b *tab) holds(text string) {
	b.t.Helper()
	until[bool](b, `document.querySelector("textarea").value === %s`, text)
}

func TestTwoAuthorsAndAClosedTabLoseNoEdit(t *testing.T) {
	t.Parallel()
	text := func(feature, first, second string) string {
		return "Feature: F" + feature + "\n  Scenario: S" + first + "\n    Given alpha books a\n  Scenario: T" + second + "\n"
	}
	one := editing(t, text("", "", ""))
	two := one.another()
	two.open(editorPage)
	two.line(4)
	two.keys(" two")
	two.control("s")
	two.sees("#saved", "Saved")
	one.front()
	one.line(1)
	one.keys(" one")
	one.click("Save")
	one.sees("#notices", "Saved, together with the changes of ada")
	assert.Equal(t, text(" one", "", " two"), one.stored("a.feature"))

	one.line(2)
	one.keys(" mine")
	one.control("s")
	one.sees("#saved", "Saved")
	two.front()
	two.line(2)
	two.keys(" yours")
	two.close()
	one.front()
	one.open(editorPage)
	one.sees("#banner", "your draft")
	one.holds(text("", " yours", " two"))
	one.click("Save")
	one.sees("#banner", "has changed the same lines")
	assert.Regexp(t, `(?s)<<<<<<< yours.*S yours.*=======.*S mine.*>>>>>>> ada`, one.text("textarea"))
	one.inspect("editor-conflict")
	one.click("Save")
	one.sees("#notices", "delete the three lines of marks")
	one.control("z")
	one.holds(text("", " yours", " two"))
	one.control("s")
	one.sees(".painted", "S mine")
	assert.Equal(t, text(" one", " mine", " two"), one.stored("a.feature"), "undoing a merge drops nothing")

	one.click("History")
	one.click("Revision 2")
	one.sees(".diff", "+ Scenario: T two")
	one.inspect("history-diff")
	one.click("Restore this revision")
	one.click("Drop the draft")
	one.holds(text("", "", " two"))
}

func TestTheEditorInAnotherLanguage(t *testing.T) {
	t.Parallel()
	const start = "# language: nl\nFunctionaliteit: F\n  Scenario: Een\n    Stel alpha lists:\n      |a|日本\\||\n   |longer|b\n  Abstract Scenario: Twee\n    Als beta books <x>\n" +
		"    Voorbeelden:\n      | x |\n      | p |\n      | q |\n  Scenario: Drie\n    Dan nobody has this\n"
	b := editing(t, start)
	b.sees(".painted .keyword", "Stel")
	b.sees(".painted .heading", "Abstract Scenario:")
	b.click("Align tables")
	b.holds(strings.Replace(start, "|a|日本\\||\n   |longer|b", "| a      | 日本\\| |\n      | longer | b      |", 1))
	b.control("z")
	b.holds(start)
	b.line(5)
	b.keys("\t" + kb.Delete + "c")
	b.sees(".painted", "| c | b |")

	b.line(6)
	b.keys("\td\te")
	b.sees(".painted", "| c | b | | d | e")
	b.control("z")
	b.control("a")
	b.paste(strings.Replace(start, "|longer|b", "|c|b|", 1))
	b.line(12)
	b.click("Run scenario")
	b.sees("#trial", "Passed")
	assert.Equal(t, []string{"beta books q"}, b.entries())
	b.line(14)
	b.sees("#inspector", "No team has this step")
	b.click("Or ask a team")
	b.keys("b")
	b.click("Assign")
	b.sees(".margin", "owed by beta")
	b.control("s")
	b.sees("#saved", "Saved")
	b.teams["alpha"].kill()
	b.await("alpha is offline", func() bool {
		return strings.Contains(b.must("ada", "CatalogService/ReviewFile", object{"file": object{"path": "a.feature", "text": b.stored("a.feature")}}).String(), "offline")
	})
	b.open(editorPage)
	b.sees(".margin", "alpha is offline")
	b.open("/gaps")
	b.sees("main", "nobody has this shop:a.feature:15 Team beta can take the step with this Go code owed by beta")
}

func TestFilesAndFolders(t *testing.T) {
	t.Parallel()
	b := editing(t, "Feature: A\n")
	name := func(button, label, text string) {
		b.click(button)
		b.fill(label, text)
		b.keys("\r")
		until[bool](b, `!document.querySelector("dialog[open]")`)
	}
	b.click("Files")
	name("New folder", "Name", "100% #1")
	name("Copy a.feature", "Path", "100% #1/b")
	b.must("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": object{"name": "d", "selection": object{"paths": []string{"100% #1", "100% #1/b.feature:1"}}}})
	b.open("/projects/shop/files/100%25%20%231/b.feature#L1")
	b.sees("#saved", "Saved")
	b.keys(" with a draft")
	b.click("Files")
	name("Rename or move 100% #1", "New path", "moved & more")
	assert.Equal(t, []any{"moved & more", "moved & more/b.feature:1"}, b.must("ada", "DefinitionService/ListDefinitions", object{"project": "shop"}).list("definitions")[0].get("selection.paths"))
	b.click("moved & more")
	b.sees("#entries", "b.feature")
	b.write("saved.feature", "\xff\xfeF\x00e\x00a\x00t\x00u\x00r\x00e\x00:\x00 \x00\xe9\x00\r\x00\n\x00")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{b.path("saved.feature")}))
	b.sees("#entries", "saved.feature")
	assert.Equal(t, "Feature: é\n", b.stored("moved & more/saved.feature"))

	b.click("Delete b.feature")
	b.click("Delete")
	until[bool](b, `!document.querySelector("#entries").innerText.includes("b.feature")`)
	b.click("Deleted files")
	b.inspect("deleted")
	b.click("See and restore moved & more/b.feature")
	b.click("Restore")
	b.holds("Feature: A with a draft\n")
	b.click("Files")
	b.click("Download")
	archive, err := zip.OpenReader(b.downloaded("shop.zip"))
	require.NoError(t, err)
	defer archive.Close()
	text, err := fs.ReadFile(archive, "moved & more/b.feature")
	require.NoError(t, err)
	assert.Equal(t, "Feature: A\n", string(text))
	b.click("New file")
	b.fill("Name", "A")
	b.keys("\r")
	b.sees("dialog", "in another letter case")
	b.refused(409)
}
