//go:build unix

package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

// buildOfAlpha starts another instance of alpha with a version, and returns the job that tries it.
func (w *world) buildOfAlpha(name, version string) string {
	w.env = append(w.env, "PROBE_VERSION="+version)
	w.probe("alpha." + name)
	return "stepmesh run --stored --touching alpha --publish <server> --team " + w.vars["alpha."+name] + " --data " + name + " "
}

func TestTheGateForAVersionCoversEveryProject(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books shop", "beta books other")})
	w.project("bank", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha sees money")})
	w.project("empty", "ROLE_VIEWER", nil)
	gate := func(status int, flags string) string {
		return w.mustRun(status, "stepmesh gate --tested "+flags).stdout.String()
	}
	assert.Contains(t, gate(1, "alpha=1"), "it has not run against this version")

	w.awaitRun(w.must("ada", "RunService/SubmitRun", object{"project": "shop"}).get("summary.run.id"))
	w.write("money", "")
	w.mustRun(0, w.buildOfAlpha("one", "1"))
	assert.Contains(t, gate(0, "alpha=1"), "The gate is open for alpha 1: 2 of 2 scenarios passed")
	assert.Regexp(t, `other version +bank/a.feature:2 .* it met alpha 1`, gate(1, "alpha=2"))

	require.NoError(t, os.Remove(w.path("money")))
	second := w.buildOfAlpha("two", "2")
	w.mustRun(1, second+"--format markdown:summary.md")
	summary := w.read("summary.md")
	assert.Contains(t, summary, "### ❌ Stepmesh: failed\n\n**2 scenarios: 1 passed, 1 failed**")
	assert.Contains(t, summary, w.expand("- [`bank`](<server>/runs/4): 1 failed\n"))
	assert.Contains(t, summary, "team `alpha` (`#alpha`)")
	assert.Contains(t, summary, "Since the last pass, in run 2: `alpha is at version 2, and was at 1`", "the job's own record is new")
	assert.Regexp(t, `failed +bank/a.feature:2`, gate(1, "alpha=2"))
	assert.Contains(t, gate(1, "alpha=2 --format markdown"), "- **failed**: `alpha sees money`, `bank/a.feature:2`")
	assert.Contains(t, gate(0, "alpha=2 --stored a.feature"), "1 of 1 scenario passed", "a path keeps it to one project")
	gate(0, "alpha=1")
	gate(1, "alpha=1 --label pr=7")

	w.write("a.feature", journeys("alpha sees money"))
	w.mustRun(0, "stepmesh quarantine --project bank a.feature --until 1d --reason known")
	gate(0, "alpha=2 --allow-quarantined")
	gate(1, "alpha=2 --allow-quarantined --name money")

	w.project("apart", "", map[string]string{"a.feature": journeys("alpha books hidden")})
	shut := gate(1, "alpha=1 --wait 1h")
	assert.Contains(t, shut, "Not checked: 1 scenario of projects that you are not in")
	assert.NotContains(t, gate(1, "alpha=1 --format json"), "apart")
	assert.Contains(t, gate(0, "alpha=1 --allow-unchecked --format markdown"), "the gate is open, with exceptions")
	w.project("viewed", "ROLE_VIEWER", map[string]string{"a.feature": journeys("alpha books viewed")})
	assert.Regexp(t, `missing +viewed/a.feature:2`, gate(1, "alpha=1 --allow-unchecked"))

	for _, flags := range []string{"alpha", "alpha=", "=1", "alpha=1 --tested beta=1", "alpha=1 --touching beta", "alpha=1 --tags '('"} {
		gate(2, flags)
	}
	assert.NotEqual(t, 0, w.run("stepmesh gate --tested alpah=1 --allow-unchecked").status())
}

func TestRetentionOpensNoGateForAVersion(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha sees money")})
	first := w.buildOfAlpha("one", "1")
	w.mustRun(1, first)
	w.stopServer()
	record, err := store.Open(t.Context(), database.Location{Dir: w.path("server")})
	require.NoError(t, err)
	require.NoError(t, record.Retention.Expire(t.Context(), time.Now().Add(time.Hour)))
	require.NoError(t, record.Close())

	// Both versions pass in another setup.
	w.write("money", "")
	w.buildOfAlpha("two", "2")
	for _, build := range []string{"<alpha.two>", "<alpha.one>"} {
		w.write("server.yaml", w.expand("teams: ["+build+", <beta>]\n"))
		w.startServer("--config server.yaml")
		w.awaitRun(w.must("ada", "RunService/SubmitRun", object{"project": "shop"}).get("summary.run.id"))
		w.stopServer()
	}
	w.startServer("--config server.yaml")
	assert.Regexp(t, `failed +shop/a.feature:2 .*deleted`, w.mustRun(1, "stepmesh gate --tested alpha=1").stdout.String())
	w.mustRun(0, "stepmesh gate --tested alpha=2")
	w.mustRun(0, first)
	w.mustRun(0, "stepmesh gate --tested alpha=1")
}

func TestTheSummaryOfAPublishedRunIsTheCoordinators(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("features/a.feature", journeys("alpha fails"))
	served := w.mustRun(1, "stepmesh run --format markdown").stdout.String()
	assert.Contains(t, served, w.expand("[`alpha fails`](<server>/runs/1/scenarios/0)"))
	published := w.mustRun(1, "stepmesh run --team <alpha> --publish <server> --format markdown").stdout.String()
	assert.Contains(t, published, w.expand("### ❌ [Stepmesh run 2](<server>/runs/2): failed"))
	assert.Contains(t, published, "seen in run 1")
	assert.Equal(t, 1, strings.Count(published, "###"))
	assert.Contains(t, w.mustRun(0, "stepmesh report 1 --server '' --format markdown").stdout.String(), "### ❌ Stepmesh run 1: failed")
}

// soldOut has one scenario that reaches inventory, and one that does not.
const soldOut = `Feature: Deep
  Scenario: Sold out
    Given Noor has an account with 100 euros
    And the warehouse holds 0 pairs in size 44
    Then Noor cannot buy shoes for 80 euros, because "size 44 is sold out"
  Scenario: Only an account
    Given Noor has an account with 100 euros
    Then the balance is 100 euros
`

// shopWithWays gives the shop's inventory two more ways, which both start the real one.
func shopWithWays(w *world) {
	w.copyShop()
	config := w.read("stepmesh.yaml")
	require.Contains(w.t, config, "      slow:")
	w.write("stepmesh.yaml", strings.Replace(config, "      slow:", "      branch: {env: {BUILD: branch}}\n      mock: {env: {BUILD: mock}}\n      slow:", 1))
	w.write("features/deep.feature", soldOut)
}

func TestTheGateForAVersionGoesByTheSpans(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	shopWithWays(w)
	const gate = "stepmesh gate features/deep.feature --name Sold --tested "
	w.mustRun(0, "stepmesh run features/deep.feature --name Sold --use inventory=mock")
	assert.Contains(t, w.mustRun(1, gate+"inventory=2.3.0").stdout.String(), "it met a stand-in for inventory")
	w.mustRun(0, "stepmesh run features/deep.feature --name Sold --use inventory=branch")
	w.mustRun(0, gate+"inventory=2.3.0")
	assert.Contains(t, w.mustRun(1, gate+"inventory=2.4.0").stdout.String(), "it met inventory 2.3.0")
}

// exampleCommands finds the commands of a pipeline that try and release a component.
var exampleCommands = regexp.MustCompile(`stepmesh run --stored .*\n.*|stepmesh gate --tested .*`)

func TestThePipelineExamplesTryAndGateABuild(t *testing.T) {
	t.Parallel()
	var commands [][]string
	for _, file := range []string{"github-actions.yaml", "gitlab-ci.yaml"} {
		example, err := os.ReadFile(filepath.Join(testbed.Root(), "examples", file))
		require.NoError(t, err)
		found := exampleCommands.FindAllString(string(example), -1)
		require.Len(t, found, 2, file)
		commands = append(commands, []string{strings.Join(strings.Fields(found[0]), " "), found[1]})
	}
	require.Equal(t, commands[0], commands[1])

	w := newWorld(t)
	w.shared("")
	shopWithWays(w)
	w.project("shop", "", map[string]string{"features/deep.feature": soldOut})
	filled := strings.NewReplacer("$STEPMESH_SERVER", "<server>", "$INVENTORY_VERSION", "2.3.0")
	w.mustRun(0, filled.Replace(commands[0][0]))
	assert.Contains(t, w.read("summary.md"), "### ✅ Stepmesh: passed")
	assert.Regexp(t, "no version .* Only an account", w.mustRun(1, filled.Replace(commands[0][1])).stdout.String())
	// A whole trace shows that this scenario keeps clear of inventory.
	w.mustRun(0, "stepmesh run features/deep.feature --name account --publish <server>")
	assert.Contains(t, w.mustRun(0, filled.Replace(commands[0][1])).stdout.String(), "The gate is open for inventory 2.3.0")
}

func TestNoFilterNarrowsAJobOrItsGateInSilence(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	w.write("stepmesh.yaml", w.read("stepmesh.yaml")+"tags: '@smoke'\n")
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": "@smoke\n" + journeys("alpha books smoke"), "b.feature": journeys("alpha books rest", "beta books other")})
	w.project("bank", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books one", "alpha books two")})
	w.awaitRun(w.must("ada", "RunService/SubmitRun", object{"project": "shop"}).get("summary.run.id"))
	w.booked()
	job := w.buildOfAlpha("one", "1") + "--format markdown:summary.md --format pretty "
	const gate = "stepmesh gate --tested alpha=1 "

	configured := w.mustRun(1, job).stdout.String()
	assert.Equal(t, []string{"alpha books smoke"}, w.booked())
	assert.Contains(t, configured, "Not all that touches alpha was checked.")
	assert.Contains(t, w.mustRun(1, gate).stdout.String(), "1 of 4 scenarios passed")
	for _, output := range []string{configured, w.read("summary.md")} {
		assert.Contains(t, output, `1 scenario of project shop, left out by the configuration's tags "@smoke"`)
		assert.Contains(t, output, `2 scenarios of project bank, left out by the configuration's tags "@smoke"`)
	}

	for flag, filter := range map[string]string{"--tags @smoke": `the tags "@smoke"`, "--name smoke --tags ''": `the name "smoke"`} {
		asked := w.mustRun(0, job+flag).stdout.String()
		assert.Contains(t, asked, "has passed, with the exceptions above.")
		for _, output := range []string{asked, w.read("summary.md"), w.mustRun(0, gate+flag).stdout.String(), w.mustRun(0, gate+flag+" --format markdown").stdout.String()} {
			assert.Contains(t, output, "1 scenario of project shop, left out by "+filter)
			assert.Contains(t, output, "2 scenarios of project bank, left out by "+filter)
		}
	}
	for _, command := range []string{gate + "--stored a.feature b.feature --name smoke", "stepmesh run --stored --touching alpha --tags '' --name smoke --format markdown"} {
		assert.Contains(t, w.mustRun(0, command).stdout.String(), `1 scenario left out by the name "smoke"`, command)
	}
	w.mustRun(2, job+"--tags @none")
	w.mustRun(2, gate+"--tags @none")
}
