package acceptance

import "testing"

func TestTheEditorKnowsTheRowsAndTheirColumns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("accounts.csv", "account,country,iban\na,DE,DE01\n")
	w.shared("test-data: {accounts: {file: accounts.csv}}", "alpha")
	const text = "Feature: F\n  Background:\n    Given Stepmesh lends debtor from accounts\n" +
		"  Scenario: S\n    Given Stepmesh lends creditor from accounts with:\n      | country | NL |\n  Scenario: T\n    When alpha books "
	w.must("ada", "FileService/ChangeFiles", object{"project": "shop", "changes": []object{{"path": "a.feature", "text": text}}})
	b := w.browser()
	b.signIn("ada")
	b.open(editorPage)
	b.sees("#problems", `no row of accounts has country "NL"`)
	b.line(8)
	b.keys("${ib")
	b.sees("#completions", "${session.debtor.iban}")
	until[bool](b, `!document.querySelector("#completions").textContent.includes("creditor")`)
	b.keys("\t")
	b.holds(text + "${session.debtor.iban}")
}
