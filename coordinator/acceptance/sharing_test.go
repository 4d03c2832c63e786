//go:build unix

package acceptance

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	consulapi "github.com/hashicorp/consul/api"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestATeamsCapHoldsOverInstancesAndRunsAndALargeRunStarvesNoSmallOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("bank.1", "PROBE_CAP=3")
	w.probe("bank.2", "PROBE_CAP=3")
	w.shared("", "bank.1", "bank.2")
	w.write("large.feature", outline(100, "bank holds until open", "bank works for 10ms"))
	w.write("small.feature", "Feature: Small\nScenario: One\nGiven bank books small\n")
	w.mustRun(0, "stepmesh run large.feature --parallel 12 --detach")
	w.await("the cap is reached", func() bool { return w.count("holds") == 3 })
	w.mustRun(0, "stepmesh run small.feature --detach")
	w.await("the small run has begun", func() bool {
		return w.must("ada", "RunService/GetRun", object{"run": 2}).number("summary.progress.running") == 1
	})
	time.Sleep(300 * time.Millisecond)
	require.Equal(t, 3, w.count("holds"))
	require.Zero(t, w.count("books"))

	w.write("open", "")
	w.mustRun(0, "stepmesh follow 1")
	w.mustRun(0, "stepmesh follow 2")
	assert.Less(t, slices.Index(w.entries(), "bank books small"), 100, "of 401")
	var starts []time.Time
	for _, line := range w.ledger() {
		if line.Entry == "works" {
			starts = append(starts, line.Time)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	for i := 3; i < len(starts); i++ {
		require.GreaterOrEqual(t, starts[i].Sub(starts[i-3]), 10*time.Millisecond, "four steps were at work at once")
	}
}

func TestCommandsSayTheSameThroughACoordinator(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("features/a.feature", "Feature: Same\n@hooks\nScenario: Passes\nGiven alpha books one\nScenario: Fails\nGiven alpha fails\nScenario: Undefined\nGiven alpha bokos two\n")
	w.write("bad.feature", "Feature: Bad\nScenario: A\nGiven after 2 months alpha books one\n")
	w.write("none", "")
	varying := regexp.MustCompile(`\b[\d.]+(ms|s|µs)\b|time="[\d.]+"|timestamp="\S+"|Run \d+( is at \S+\n)?|trace \d+|seen in run \d+|[0-9a-f]{32}| +`)
	for _, command := range []string{
		"run", "run --format progress --fail-fast", "run --format junit", "run --format rerun", "run features/a.feature:3", "run --name Nothing",
		"run --dry-run", "run bad.feature", "run missing.feature", "run @none", "run --only-teams nobody", "run --max-wait 0 --order reverse",
		"steps", "steps --format json books", "steps zebra", "check", "check --format json bad.feature", "check --candidate <alpha>",
	} {
		there := w.run("stepmesh " + command)
		here := w.run("stepmesh " + command + ` --server "" --team <alpha>`)
		assert.Equal(t, here.status(), there.status(), command)
		assert.Equal(t, varying.ReplaceAllString(here.stdout.String(), ""), varying.ReplaceAllString(there.stdout.String(), ""), command)
		assert.Equal(t, varying.ReplaceAllString(here.stderr.String(), ""), varying.ReplaceAllString(there.stderr.String(), ""), command)
	}
	assert.Equal(t, w.mustRun(0, "stepmesh report 1").stdout.String(), w.run("stepmesh follow 1").stdout.String())
	w.write("cases/payout.bpmn", fromCheckout(t, "examples/mortgage/cases/payout.bpmn"))
	w.mustRun(0, "stepmesh push cases")
	const mapped = "stepmesh check cases --mapping v1 --mapping v2"
	assert.Equal(t, w.run(mapped).stdout.String(), w.run(mapped+" --stored").stdout.String())
	assert.Contains(t, w.last.stdout.String(), "in 2 scenarios")
}

func TestASchedulesOccurrenceStartsOneRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	database := testbed.StartPostgreSQL(t).NewDatabase(t)
	w.shared("database: "+database+"\n", "alpha")
	w.write("features/a.feature", "Feature: Nightly\nScenario: One\nGiven alpha holds until ${param.gate}\n")
	w.mustRun(0, "stepmesh push")
	var others []*process
	for range 2 {
		others = append(others, w.start("stepmesh serve --config server.yaml --listen 127.0.0.1:0"))
	}
	for _, other := range others {
		w.await("another coordinator serves", func() bool { return strings.Contains(other.stdout.String(), "Stepmesh is at") })
	}
	definition := object{
		"name": "nightly", "settings": object{"parameters": object{"gate": object{"value": "morning"}}},
		"schedule": object{"times": []string{time.Now().UTC().Add(12 * time.Hour).Format("15:04")}, "timeZone": "UTC"},
	}
	next := w.must("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": definition}).text("definition.nextTime")

	db, err := sql.Open("pgx", database)
	require.NoError(t, err)
	defer db.Close()
	// As if every coordinator had been down for days.
	missed := func(days int) object {
		_, err := db.Exec(`UPDATE definitions SET next_time = $1`, time.Now().AddDate(0, 0, -days).UnixNano())
		require.NoError(t, err)
		var d object
		w.await("the occurrence is used", func() bool {
			d = w.must("ada", "DefinitionService/ListDefinitions", object{"project": "shop"}).list("definitions")[0]
			return d.text("nextTime") == next
		})
		return d
	}
	runs := func() []object { return w.must("ada", "RunService/ListRuns", object{"project": "shop"}).list("runs") }
	assert.Empty(t, missed(9).text("problem"))
	assert.Equal(t, "the definition's previous run had not finished", missed(3).text("problem"))
	require.Len(t, runs(), 1)
	assert.Equal(t, "(schedule)", runs()[0].text("run.startedBy"))
	w.write("morning", "")
	w.awaitRun(runs()[0].text("run.id"))
	assert.Empty(t, missed(2).text("problem"))
	w.awaitRun(runs()[0].text("run.id"))
	assert.Equal(t, 2, w.count("holds"))

	w.write("noon", "")
	w.mustRun(0, "stepmesh run --definition nightly --set gate=noon")
	assert.Equal(t, "alpha holds noon", w.entries()[2])
	w.mustRun(0, "rm features/a.feature")
	w.mustRun(0, "stepmesh push")
	assert.Equal(t, "no scenario in the selection", missed(1).text("problem"))
}

func TestARunOfItsOwnOnPostgreSQLOutlastsARestartAndIsResumed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	postgres := testbed.StartPostgreSQL(t)
	w.env = append(w.env, "STEPMESH_DATABASE="+postgres.NewDatabase(t))
	w.probe("alpha")
	w.write("features/a.feature", outline(3, "alpha holds until one", "after 100ms alpha holds until two", "alpha books <n>"))
	w.background = w.start("stepmesh run --team <alpha> --parallel 3 --lease 2s")
	w.await("the steps are in flight", func() bool { return w.count("holds") == 3 })
	postgres.Crash(func() {
		w.write("one", "")
		w.awaitText(&w.background.stderr, "the database is out of reach")
	})
	w.await("the run goes on", func() bool { return w.count("holds") == 6 })
	w.background.kill()
	w.write("two", "")
	w.mustRun(0, "stepmesh resume --lease 2s")
	assert.Equal(t, map[string]int{"alpha": 3}, w.doneOnce("books"))
	assert.Contains(t, w.mustRun(0, "stepmesh runs").stdout.String(), "3 passed")
	assert.NoDirExists(t, w.path(".stepmesh"))
}

func TestATeamCanPublishOnlyAsItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.consul = testbed.StartGuardedConsul(t)
	token := func(policy, team string) string {
		rules := strings.NewReplacer("ENVIRONMENT", "test", "TEAM", team).Replace(fromCheckout(t, "deploy/consul/"+policy+".hcl"))
		made, _, err := w.consul.Client().ACL().PolicyCreate(&consulapi.ACLPolicy{Name: policy + team, Rules: rules}, nil)
		require.NoError(t, err)
		token, _, err := w.consul.Client().ACL().TokenCreate(&consulapi.ACLToken{Policies: []*consulapi.ACLTokenPolicyLink{{ID: made.ID}}}, nil)
		require.NoError(t, err)
		return "CONSUL_HTTP_TOKEN=" + token.SecretID
	}
	alphas := token("team", "alpha")
	coordinators := token("coordinator", "")
	w.env = append(w.env, "CONSUL_HTTP_ADDR="+w.consul.Address)
	w.probe("alpha", "STEPMESH_REGISTER=test", alphas)
	for _, as := range [][]string{{"beta", "test", alphas}, {"alpha-two", "test", alphas}, {"alpha", "live", alphas}, {"alpha", "test", coordinators}} {
		refused := w.finish(w.start("probe", "PROBE_TEAM="+as[0], "STEPMESH_REGISTER="+as[1], as[2]))
		assert.Equal(t, 1, refused.status(), as)
		assert.Contains(t, refused.stderr.String(), "Permission denied", as)
	}
	w.write("features/a.feature", outline(1, "alpha books one"))
	assert.Contains(t, w.mustRun(2, "stepmesh run --env test").stderr.String(), "CONSUL_HTTP_TOKEN must be able to read them")
	w.mustRun(0, fmt.Sprint("env ", coordinators, " stepmesh run --env test"))
	w.stopTeam("alpha")
	assert.NotContains(t, w.teams["alpha"].stderr.String(), "WARN")
}
