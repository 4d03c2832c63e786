//go:build unix

package acceptance

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// midday is now, in a zone where that is far from midnight.
func midday(t *testing.T) time.Time {
	zone, err := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12))
	require.NoError(t, err)
	return time.Now().In(zone)
}

// closedOn is a calendar that works every day but some days from now, one last week and one next year.
func closedOn(now time.Time, days ...int) string {
	holidays := now.AddDate(0, 0, -7).Format(time.DateOnly) + ", " + now.AddDate(1, 0, 0).Format(time.DateOnly)
	for _, n := range days {
		holidays += ", " + now.AddDate(0, 0, n).Format(time.DateOnly)
	}
	return fmt.Sprintf("calendar: {working-days: mon-sun, holidays: [%s], moments: {cutoff: 06:00 %s}}\n", holidays, now.Location())
}

func TestACommandGoesByTheCalendar(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	now := midday(t)
	w.write("features/a.steps", "Step: the batch books {what:word}\n  * at cutoff alpha books <what>\n")
	w.write("features/a.feature", "Feature: F\nScenario: S\n* alpha books ${date.working+1}\n* the batch books one\n* after 1 working day alpha books two\n")
	teams := w.expand("teams: [<alpha>]\n")
	w.write("stepmesh.yaml", teams)
	refusal := w.mustRun(2, "stepmesh run").stderr.String()
	assert.Contains(t, refusal, "a.feature:3: ${date.working+1}: the environment has no calendar. Add one")
	assert.Contains(t, refusal, `a.feature:5: cannot wait "after 1 working day": the environment has no calendar`)
	assert.Contains(t, w.mustRun(1, "stepmesh check").stdout.String(), "the environment has no calendar")

	w.write("stepmesh.yaml", teams+closedOn(now, 1, 3))
	w.mustRun(0, "stepmesh check")
	dry := w.mustRun(0, "stepmesh run --dry-run").stdout.String()
	assert.Contains(t, dry, "waits for cutoff, until "+now.AddDate(0, 0, 2).Format("Mon 2 Jan 2006")+" 06:00 Etc/GMT")
	assert.Contains(t, dry, "waits 1 working day, until "+now.AddDate(0, 0, 4).Format("Mon 2 Jan 2006")+" 06:00 Etc/GMT")
	assert.Contains(t, w.mustRun(2, "stepmesh run --max-wait 3d").stderr.String(), "the scenario may wait 3d1")
	assert.Empty(t, w.entries())

	w.write("near.yaml", teams+"environments: {acc: {}}")
	assert.Contains(t, w.mustRun(2, "stepmesh run --config near.yaml --env acx").stderr.String(), "Did you mean acc?")

	w.mustRun(0, "stepmesh run --cut-waits 0")
	assert.Equal(t, []string{"alpha books " + now.AddDate(0, 0, 2).Format(time.DateOnly), "alpha books one", "alpha books two"}, w.entries())
}

func TestAHeldScenarioKeepsTheCalendarOfItsRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	now := midday(t)
	w.shared(closedOn(now, 1), "alpha")
	w.writeScenario("alpha has no such step")
	w.mustRun(0, "stepmesh push")
	w.must("ada", "RunService/SubmitRun", object{"project": "shop", "settings": object{"hold": "3600s", "cutWaits": "0s"}})
	w.await("it is held", func() bool {
		return w.must("ada", "RunService/GetRun", object{"run": 1}).get("summary.progress.held") != nil
	})
	w.stopServer()
	w.write("server.yaml", w.expand("teams: [<alpha>]\n"))
	w.startServer("--config server.yaml")
	w.writeScenario("at cutoff alpha books ${date.working+1}")
	w.mustRun(0, "stepmesh push")
	w.must("ada", "RunService/ContinueScenario", object{"run": 1, "ordinal": 0, "hold": 1})
	w.awaitRun(1)
	assert.Equal(t, []string{"alpha books " + now.AddDate(0, 0, 2).Format(time.DateOnly)}, w.entries())
}

func TestAScheduleOnWorkingDaysAndTheEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	now := midday(t)
	w.shared("environments:\n  bare:\n  bank:\n    "+closedOn(now, 0, 1)+"env: bank\n", "alpha")
	w.must("ada", "FileService/ChangeFiles", object{"project": "shop", "changes": []object{{"path": "a.feature", "text": "Feature: F\nScenario: S\n* alpha books one\n"}}})
	code, answer := w.call("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": object{
		"name": "bare", "settings": object{"environment": "bare"}, "schedule": object{"everyMinutes": 60, "workingDays": true},
	}})
	assert.Equal(t, "invalid_argument", code)
	assert.Contains(t, answer.text("message"), "has no calendar")

	b := w.browser()
	b.signIn("ada")
	b.open("/projects/shop/schedule")
	b.fill("Name", "Batch")
	b.click("every so many minutes")
	b.click("Only on working days")
	b.sees("#preview", "on working days only")
	b.click("Save, with 1 scenario")
	b.sees("main", "every 1h, on working days only")
	definition := func() object {
		return w.must("ada", "DefinitionService/ListDefinitions", object{"project": "shop"}).list("definitions")[0]
	}
	opening := time.Date(now.Year(), now.Month(), now.Day()+2, 0, 0, 0, 0, now.Location()).UTC().Format(time.RFC3339)
	assert.Equal(t, opening, definition().text("nextTime"))

	// As if the coordinator had been down since the last working day.
	db, err := sql.Open("sqlite", "file:"+w.path("server/stepmesh.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE definitions SET next_time = $1`, now.AddDate(0, 0, -1).UnixNano())
	require.NoError(t, err)
	w.await("the occurrence is skipped", func() bool { return definition().text("nextTime") == opening })
	assert.Contains(t, definition().text("problem"), "no working day")
	assert.Empty(t, w.must("ada", "RunService/ListRuns", object{"project": "shop"}).list("runs"))

	b.open(editorPage)
	b.line(3)
	b.keys("\rAnd at cu")
	b.sees("#completions", "at cutoff")
	b.keys("\t")
	b.paste("alpha books two")
	b.sees(".painted .wait", "at cutoff")
	b.sees(".margin > :nth-child(4)", "alpha · until")
	b.sees("#inspector", "the wait would end on")
}

func TestAJobWithNoCalendarRunsTheRestAndDoesNotPass(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books shop", "at end-of-day alpha books late")})
	job := w.mustRun(1, pullRequestJob)
	assert.Equal(t, []string{"alpha books shop"}, w.booked())
	assert.Contains(t, job.stdout.String(), "Not checked: 1 scenario of project shop for which this job lacks the calendar")
}
