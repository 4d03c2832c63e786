//go:build unix

package acceptance

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// serveShop starts a coordinator as the checkout does, and returns the link that makes its administrator.
func (w *world) serveShop() string {
	w.copyShop()
	w.vars["server"] = fmt.Sprint("http://127.0.0.1:", testbed.FixedPorts(w.t, 1))
	w.startServer("")
	w.t.Cleanup(w.stopServer)
	return invitationLink.FindString(w.server.stdout.String())
}

func (b *tab) accept(link, name string) {
	b.open(link)
	b.fill("Name", name)
	b.fill("Password", password)
	b.click("Create my account")
}

func (b *tab) downloaded(name string) string {
	b.await(name+" is downloaded", func() bool {
		_, err := os.Stat(b.path(name))
		return err == nil
	})
	return b.path(name)
}

func TestAFirstVisitLeadsToAPassAndEveryPageIsSound(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	link := w.serveShop()
	b := w.browser()
	b.open(link)
	b.sees("#offer", "administrator")
	b.inspect("join")
	b.accept(link, "ada")
	b.sees("#ready", "Everyday scenarios")
	b.inspect("files")
	b.click("Run Everyday scenarios")
	b.sees("h1", "passed")
	b.inspect("run-passed")

	b.click("Runs")
	b.click("Choose and run")
	b.sees("#start", "Run 21 scenarios")
	b.click("@overnight")
	b.sees("#start", "Run 1 scenario")
	b.click("@overnight")
	b.fill("Scenarios at once", "8")
	b.sees("#start", "Run 20 scenarios")
	b.inspect("choose")
	b.click("Run 20")
	b.sees("h1", "failed")
	b.click("Rerun failed")
	b.sees("h1", "Run 3 failed")
	b.sees("main", "1 scenario: 1 failed")
	b.open("/projects/shop/run?path=features/refund.feature&settings=" + url.QueryEscape(`{"parallel": 7, "labels": {"unseen": "1"}, "load": {"rate": 1, "duration": "3600s"}}`))
	b.click("Run 2 scenarios")
	b.sees("main", "1 passed, 1 waiting")
	w.vars["ada"] = w.must("", "AccountService/SignIn", object{"name": "ada", "password": password}).text("secret")
	linked := w.must("ada", "RunService/GetRun", object{"run": 4})
	assert.Equal(t, []any{7.0, nil, nil}, []any{linked.get("summary.run.parallel"), linked.get("summary.run.labels"), linked.get("summary.run.load")}, "a link sets only what the form shows")
	b.inspect("run-waiting")

	for _, page := range []struct{ name, path, text string }{
		{"home", "/", "The refund is on the evening's statement waits until"},
		{"runs", "/projects/shop/runs", "19 passed, 1 failed"},
		{"run-failed", "/runs/2", "failed after"},
		{"errors", "/runs/3/errors", "seen in run 2"},
		{"scenario-error", "/runs/3/scenarios/0", "Deepest cause inventory"},
		{"scenario-trace", "/runs/3/scenarios/0?step=all&tab=trace", "deepest cause"},
		{"scenario-session", "/runs/3/scenarios/0?step=all&tab=session", "What the step read"},
		{"scenario-waiting", "/runs/4/scenarios/1?tab=log", "Waiting until"},
		{"progress", "/projects/shop/progress", "By team"},
		{"editor", "/projects/shop/files/features/refund.feature#L13", "Adds up the refunds"},
		{"model-shop", "/projects/shop/files/features/returns.cdt", "7 tests for 16 valid pairs"},
		{"history", "/projects/shop/history/features/refund.feature", "Revision 1"},
		{"teams", "/teams", "needs"},
		{"team", "/teams/finance", "the bookings are:"},
		{"steps", "/steps?q=account", "the account is credited"},
		{"conflicts", "/conflicts", "No conflicts"},
		{"gaps", "/gaps", "has an owner"},
		{"account", "/account", "this one"},
		{"users", "/users", "became administrator"},
	} {
		b.open(page.path)
		b.sees("main", page.text)
		b.inspect(page.name)
	}
	b.open("/projects/shop/files/features/refund.feature#L13")
	b.click("Run")
	b.sees("#trial", "1 of 2 scenarios done")
	b.sees("#trial", "Cut the wait short")
	b.inspect("editor-trial")
	b.click("Cancel the trial")
	b.sees("#trial", "Cancelled")
	b.open("/runs/4")
	b.click("Cancel")
	b.click("Cancel the run")
	b.sees("h1", "Run 4 cancelled")
	b.open("/runs/99")
	b.refused(404)
	b.inspect("not-found")
}

func TestALeadsDay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.join("ada", strings.Split(w.serveShop(), "#")[1])
	b := w.browser()
	w.addUser("lead")
	b.open("/")
	b.inspect("sign-in")
	b.signIn("lead")
	b.inspect("home-empty")
	b.click("Create a project")
	b.fill("Name", "returns")
	b.keys("\r")
	b.sees("main", "No scenarios here yet")
	b.inspect("files-empty")

	b.click("Members")
	b.click("Make a link")
	colleague := w.browser()
	colleague.accept(b.text("output"), "colleague@example.com")
	colleague.sees("nav", "returns")
	b.inspect("members")

	b.click("Files")
	b.click("Write a scenario")
	b.fill("Name", "late refunds")
	b.keys("\r")
	b.sees("#saved", "Saved")
	b.keys("A refund comes in the batch\rGiv\t")
	b.sees("#completions", "finance")
	b.keys("has an acc")
	b.sees("#completions", "{word} has an account with {bigdecimal} euros finance")
	b.inspect("editor-completion")
	b.keys("\tNoor\t100\t\rAnd Noor buys" + kb.ArrowDown + "\r80\rWhen the shoes return unworn, 5 days old\rThen after 2 days the balance is 100 euros")
	b.sees("#problems", "Line 6: undefined")
	b.click("Line 6")
	b.inspect("editor-undefined")
	b.click("the shoes come back")
	b.keys("unworn\t5 days")
	b.line(4)
	b.keys("\rAnd the warehouse holds 3 pairs in size ${new.n")
	b.sees("#completions", "${new.number}")
	b.keys("\t" + strings.Repeat(kb.Backspace, len("${new.number}")) + "39")
	b.sees(".margin", "finance inventory orders returns finance")
	b.sees("#problems", "None")

	b.click("Run")
	b.sees("#trial", "Waiting")
	b.sees(".margin", "until ")
	b.inspect("editor-waiting")
	b.do(chromedp.Reload())
	b.click("Cut the wait short")
	b.sees("#trial", "with a wait cut short")
	b.sees(".margin", "finance · ")
	assert.Contains(t, w.must("lead", "RunService/ListScenarios", object{"run": 1}).String(), `"cutShort":true`)

	b.line(8)
	b.control("a")
	b.paste(strings.NewReplacer("after 2 days ", "", "When ", "When after 3 seconds ", "39", "38.5").Replace(b.text("textarea")))
	b.control("s")
	b.sees("#saved", "Saved")
	b.click("Files")
	b.click("Choose and run")
	b.click("Run 1 scenario")
	b.sees("h1", "failed")
	b.click("A refund comes in the batch")
	b.sees(".steps", "after waiting 3s")
	b.click("API calls")
	b.click("POST")
	b.sees("details[open]", "Content-Type application/json")
	b.inspect("scenario-call")
	colleague.open(until[string](b, `location.hash && location.href`))
	colleague.sees("details[open]", "Response")

	b.click("Schedules")
	b.click("New schedule")
	b.fill("Name", "Every weekday morning")
	b.fill("Times of day", "7:30")
	b.click("Mon")
	b.sees("#preview li:nth-child(3)", "Mon")
	b.sees("#preview li:nth-child(3)", "07:30")
	b.inspect("schedule")
	b.click("Save, with 1 scenario")
	b.sees("main", "Next, on your clock:")
	b.inspect("schedules")
	b.click("Home")
	b.sees("main", "What runs next Every weekday morning")

	b.click("Run 2")
	b.click("PDF")
	pdf, err := exec.Command(testbed.Program(t, "pdftotext"), b.downloaded("run-2.pdf"), "-").Output()
	require.NoError(t, err)
	assert.Contains(t, string(pdf), "A refund comes in the batch")
	b.click("Log")
	b.downloaded("run-2.log")
	assert.Regexp(t, `(?s)5 days old  \(returns, failed.*\[inventory\].*POST http.* 500`, w.read("run-2.log"))
}
