//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const unpaid = "Feature: F\n  Scenario: S\n    Given alpha books one\n    Then alpha sees paid\n    And beta books two\n"

func (w *world) awaitHold(ordinal, run, number int) {
	w.await(fmt.Sprint("hold ", number, " has begun"), func() bool {
		return w.must("ada", "RunService/GetScenario", object{"run": run, "ordinal": ordinal}).number("scenario.hold.number") == number
	})
}

// firstHeld waits for a run to hold a scenario, and returns its ordinal.
func (w *world) firstHeld(run int) int {
	var held []object
	w.await("a scenario is held", func() bool {
		held = w.must("ada", "RunService/ListScenarios", object{"run": run, "held": true}).list("scenarios")
		return held != nil
	})
	return held[0].number("ordinal")
}

func TestTheOwningTeamIsToldOnceWhenAHoldBegins(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	alpha := &slack{}
	beta := &slack{}
	w.shared(fmt.Sprintf(`notifications:
  alpha: {slack: %q, team: alpha}
  beta: {slack: %q, team: beta, on: [hold, finish]}
`, serveOnLoopback(t, alpha)+"/hook", serveOnLoopback(t, beta)+"/hook"), "alpha", "beta")
	w.write("features/a.feature", unpaid)
	w.must("ada", "RunService/SubmitRun", object{
		"project": "shop", "trial": true, "settings": object{"hold": "900s"}, "selection": object{"files": []object{{"path": "a.feature", "text": unpaid}}},
	})
	w.firstHeld(1)
	w.mustRun(0, "stepmesh run --hold 1h --detach")
	ordinal := w.firstHeld(2)
	message := alpha.await(w, 1)
	for _, want := range []string{
		"Run 2 of shop: a scenario has failed, and is held", "Then alpha sees paid", "paid is not there", "Held until",
		fmt.Sprintf("stepmesh continue 2 --scenario %d --server %s", ordinal, w.vars["server"]),
		fmt.Sprintf("<%s/runs/2/scenarios/%d|", w.vars["server"], ordinal),
	} {
		assert.Contains(t, message, want)
	}
	w.stopServer()
	w.startServer("--config server.yaml")
	w.write("paid", "")
	w.mustRun(0, "stepmesh continue 2")
	assert.Contains(t, beta.await(w, 1), "1 passed (1 continued after a failure)", "another team hears only of the end")

	w.write("features/a.feature", strings.Replace(unpaid, "paid", "refunded", 1))
	w.mustRun(1, "stepmesh run")
	assert.Contains(t, alpha.await(w, 2), "Run 3 of shop failed", "the restart has repeated nothing")
	w.mustRun(0, "stepmesh run --hold 1h --detach")
	assert.Contains(t, alpha.await(w, 3), "Run 4 of shop: a scenario has failed")
	w.write("refunded", "")
	w.mustRun(0, "stepmesh continue 4")
	w.awaitRun(4)
	w.mustRun(0, "stepmesh run")
	assert.Contains(t, alpha.await(w, 4), "Run 5 of shop: team alpha has recovered", "a continued pass is no recovery")
}

func TestALocalRunTellsAWebhookOfItsHold(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	events := make(chan object, 10)
	url := serveOnLoopback(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event object
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&event))
		events <- event
	}))
	w.probe("alpha")
	w.env = append(w.env, "SECRET=YSBrZXkgdGhhdCBvbmx5IHRoaXMgb25lIHRlc3QgdXNlcw==")
	w.write("stepmesh.yaml", w.expand("teams: <alpha>\nnotifications:\n  ci: {webhook: '"+url+"', secret: {env: SECRET}}\n"))
	w.write("features/a.feature", "Feature: F\n  Scenario: S\n    Then alpha sees paid\n")
	w.background = w.start("stepmesh run --hold 1h")
	w.await("the webhook is told", func() bool { return len(events) > 0 })
	event := <-events
	assert.Equal(t, []any{"scenario.held", "held", 1}, []any{event.text("type"), event.text("data.state"), event.number("data.hold.number")})
	w.mustRun(1, event.text("data.hold.command")+" --end")
	require.Equal(t, 1, w.finish(w.background).status())
	require.Len(t, events, 1)
	assert.Equal(t, "run.failed", (<-events).text("type"))
}

func TestAHeldScenarioIsContinuedOnItsPage(t *testing.T) {
	t.Parallel()
	b := editing(t, unpaid)
	b.click("Files")
	b.click("Choose and run")
	b.fill("Minutes to hold a failure", "30")
	b.click("Run 1 scenario")
	b.sees("#features", "failed, and held until")
	assert.Equal(t, "1800s", b.must("ada", "RunService/GetRun", object{"run": 1}).text("summary.run.hold"))
	page := fmt.Sprint("/runs/1/scenarios/", b.firstHeld(1))
	b.open("/runs/1?show=not-passed")
	b.sees("#features", "failed, and held until")
	b.sees(".tabs [aria-current] .count", "1")
	b.open("/runs/1/errors")
	b.sees("[id^=cause-]", "paid is not there")
	b.sees("[id^=cause-] .rows", "held")
	b.open(page)
	b.sees("h1", "held")
	b.sees("#tab-error", "paid is not there")
	b.inspect("scenario-held")

	b.store("a.feature", 1, strings.Replace(unpaid, "books one", "books other", 1))
	b.click("Continue")
	b.sees("#notices", "passed")
	b.refused(http.StatusBadRequest)
	b.click("Continue with the same text")
	b.sees("#hold-1", "Continued by ada")
	until[bool](b, `!!document.querySelector("#held-2")`)
	b.store("a.feature", 2, strings.Replace(unpaid, "sees paid", "books mended", 1))
	b.click("Continue")
	b.sees("h1", "passed, continued")
	b.sees("#hold-2", "with edited text")
	b.sees("#hold-2", "Changed: Then alpha sees paid → Then alpha books mended")
	b.click("Then alpha sees paid")
	b.sees("#tab-error", "paid is not there")
	b.inspect("scenario-continued")
	assert.Equal(t, []string{"alpha books one", "alpha looks for paid", "alpha looks for paid", "alpha books mended", "beta books two"}, b.entries())
	b.open(page + "?step=hold-1&tab=trace")
	b.sees("#tab-trace .waterfall", "Then alpha sees paid")
	assert.Empty(t, b.must("ada", "InsightService/ListErrorGroups", object{"run": 1}).list("groups"), "a hold leaves no cause behind")
	b.open("/runs/1")
	b.sees("h1", "passed, continued")
	b.sees("#features", "continued after a failure")
	_, log := b.send("ada", http.MethodGet, "/runs/1/log", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(log), "paid is not there")
}

func TestATrialIsMendedInTheEditorAndGoesOn(t *testing.T) {
	t.Parallel()
	b := editing(t, unpaid)
	b.click("Run")
	b.sees("#trial", "It has failed, and stays open until")
	b.sees(".margin > :nth-child(4)", "failed")
	b.inspect("editor-held")
	b.click("Run")
	b.sees("#trial", "Run 2")
	b.sees("#trial", "Held")
	assert.Equal(t, true, b.awaitRun(1).get("summary.progress.failed"), "the next trial ends the last one's hold")

	b.line(3)
	b.paste("\n    # A line more.")
	b.line(5)
	b.paste("2")
	b.write("paid2", "")
	b.click("Continue")
	b.sees("#trial", "Passed, continued after a failure")
	b.sees(".margin > :nth-child(5)", "continued after a failure")
	b.sees(".margin > :nth-child(6)", "beta · ")
	assert.Equal(t, []string{"alpha books one", "alpha looks for paid", "alpha books one", "alpha looks for paid", "alpha looks for paid2", "beta books two"}, b.entries())

	b.line(5)
	b.paste("3")
	b.click("Run")
	b.click("Give up")
	b.sees("#trial", "Failed")
}
