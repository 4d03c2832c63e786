//go:build unix

package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const preparedData = `test-data:
  accounts: {file: accounts.csv, secret: [pin]}
  vouchers: {file: vouchers.csv, single-use: true}
environments:
  vip:
    projects: [bank]
    test-data: {accounts: {file: vip.csv}}
`

// lending returns a coordinator at which project shop has left DE1 out and V1 used up, and run 2 of project bank has NL1.
func lending(t *testing.T) *world {
	w := newWorld(t)
	w.write("accounts.csv", "name,iban,country,pin\nDE1,DE00100000000000000001,DE,pin-4711\nDE2,<b>bold</b>,FR,pin-4712\nNL1,NL00SHOP0000000001,NL,pin-4713\n")
	w.write("vouchers.csv", "code\nV1\n")
	w.write("vip.csv", "name\nroyal\n")
	w.shared(preparedData, "alpha")
	w.must("ada", "ProjectService/CreateProject", object{"name": "bank"})
	w.write("lost.feature", "Feature: Lost\nScenario: Lost\nGiven Stepmesh lends debtor from accounts with:\n| country | DE |\nAnd alpha holds until never\n")
	w.background = w.start("stepmesh run lost.feature")
	w.await("the step has begun", func() bool { return w.count("holds") == 1 })
	w.teams["alpha"].kill()
	w.probe("alpha", "STEPMESH_LISTEN="+w.vars["alpha"])
	w.finish(w.background)

	w.write("private.feature", "Feature: Private\nScenario: Private\nGiven Stepmesh lends creditor from accounts with:\n| country | NL |\n"+
		"And alpha books one\nAnd after 1 hour alpha books two\n")
	w.background = w.start("stepmesh run private.feature --project bank")
	w.await("the other project has a row", func() bool { return w.count("books") == 1 })

	w.write("gift.feature", "Feature: Gift\nScenario: Gift\nGiven Stepmesh lends voucher from vouchers\n")
	w.mustRun(0, "stepmesh run gift.feature")
	return w
}

func TestTestDataIsShownOnlyAsFarAsAProjectMaySeeIt(t *testing.T) {
	t.Parallel()
	w := lending(t)
	w.mustRun(0, "stepmesh data accounts")
	w.shows("output", "out after lost.feature:2 of run 1")
	w.shows("output", "lent to run 2 of another project")
	assert.NotRegexp(t, "private|pin-47", w.mustRun(0, "stepmesh data accounts --format json").stdout.String())
	assert.NotRegexp(t, "lost|holds until|pin-47", w.mustRun(0, "stepmesh data accounts --project bank --format json").stdout.String())
	assert.Empty(t, w.must("ada", "DataService/ListDataRows", object{"project": "shop", "set": "accounts", "query": "pin-4711"}).list("rows"))

	w.mustRun(0, "stepmesh data accounts --env vip --project bank")
	w.shows("output", "royal - free")
	for _, command := range []string{"data", "data accounts", "data give-back accounts royal"} {
		w.mustRun(2, "stepmesh "+command+" --env vip")
		w.shows("diagnostics", "environment vip is reserved")
	}

	w.mustRun(2, "stepmesh data give-back accounts NL1")
	w.shows("diagnostics", "is lent to run 2 of another project")
	code, _ := w.call("ada", "DataService/GiveBackRow", object{"project": "shop", "set": "accounts", "row": "DE1", "since": "2020-01-01T00:00:00Z"})
	assert.Equal(t, "aborted", code, "the caller saw an earlier loan")
	w.mustRun(0, "stepmesh data give-back vouchers V1")
	w.shows("diagnostics", "It was used up by gift.feature:2 of run 3")
	event := w.must("ada", "AccountService/ListEvents", object{"project": "shop"}).list("events")[0]
	assert.Equal(t, "ada", event.text("actor"))
	assert.Contains(t, event.text("subject"), "V1")
}

func TestAMemberGivesARowBackOnItsPage(t *testing.T) {
	t.Parallel()
	w := lending(t)
	b := w.browser()
	b.signIn("ada")
	b.open("/projects/shop")
	b.click("Test data")
	b.sees("#rows", "lent to run 2 of another project")
	b.sees("#rows", "<b>bold</b>")
	assert.NotRegexp(t, "private|pin-47", until[string](b, `document.documentElement.outerHTML`))
	b.inspect("test-data")

	b.click("lost.feature:2 of run 1")
	b.sees("#lent", "debtor got row DE1 of accounts")
	b.keep("scenario-lent")
	b.open("/projects/shop/data?state=OUT")
	assert.NotContains(t, b.text("#rows"), "NL1")
	b.click("Give back DE1")
	b.click("I have checked")
	b.sees("#rows", "There is no such row")
	b.click("All")
	b.sees("#rows", "NL1")
	b.fill("Search the rows", "de00")
	until[bool](b, `document.querySelectorAll("#rows tbody tr").length === 1`)
	b.sees("#rows", "DE1 free")

	w.write("vouchers.csv", "code\nV2\nV2\n")
	b.click("vouchers")
	b.sees("#problem", "V2")
	b.sees("#rows", "V1 used up by gift.feature:2")
	b.inspect("test-data-broken")
}

func TestAResumedRunLendsFromTheFileThatItBeganWith(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("accounts.csv", "name,pin\nDE1,pin-4711\n")
	w.write("stepmesh.yaml", "test-data: {accounts: {file: accounts.csv, secret: [pin]}}\n")
	w.probe("alpha")
	const borrows = "Given Stepmesh lends debtor from accounts\nAnd alpha books ${session.debtor.pin}\n"
	w.write("a.feature", "Feature: F\nScenario: One\n"+borrows+"And after 5 seconds alpha books more\nScenario: Two\n"+borrows)
	w.background = w.start("stepmesh run a.feature --team " + w.vars["alpha"])
	w.await("the first has its row", func() bool { return w.count("books") == 1 })
	w.background.kill()

	w.write("stepmesh.yaml", "")
	assert.NotContains(t, w.mustRun(0, "stepmesh resume 1").stdout.String(), "pin-4711")
	assert.Equal(t, 3, w.count("books"))
}

func TestARenamedSetLendsNoRowThatWasUsedUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	team := " --team " + w.vars["alpha"]
	w.write("vouchers.csv", "code\nV1\n")
	nameSet := func(name string) {
		w.write("stepmesh.yaml", "team-wait: 1s\ntest-data: {"+name+": {file: vouchers.csv, single-use: true}}\n")
		w.write("a.feature", "Feature: F\nScenario: S\nGiven Stepmesh lends gift from "+name+"\nAnd alpha books one\n")
	}
	nameSet("vouchers")
	w.mustRun(0, "stepmesh run a.feature"+team)

	nameSet("gifts")
	const advice = "stepmesh data give-back vouchers v1"
	for _, command := range []string{"run a.feature" + team, "check a.feature" + team} {
		w.mustRun(1, "stepmesh "+command)
		w.shows("output", advice)
	}
	w.mustRun(1, "stepmesh data gifts")
	w.shows("diagnostics", advice)
	assert.Equal(t, 1, w.count("books"))

	w.mustRun(0, advice)
	w.mustRun(0, "stepmesh run a.feature"+team)
}
