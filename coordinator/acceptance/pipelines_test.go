//go:build unix

package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leftBehind returns the processes that were started for the world's copies of environments.
func (w *world) leftBehind() (all []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range environments {
		variables, _ := os.ReadFile(file)
		line, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
		if strings.Contains(string(variables), "STEPMESH_STATE="+w.dir) || strings.Contains(string(line), "keep-service\x00"+w.dir) {
			all = append(all, string(line))
		}
	}
	return all
}

func TestTwoEnvironmentsGiveOneReportAndLeaveNothingInAnyEnding(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	w := newWorld(t)
	w.copyShop()
	w.write("stepmesh.yaml", w.read("stepmesh.yaml")+"linger: 2s\n")
	const run = "stepmesh run --env preview --environments 2 "
	passed := w.mustRun(0, run+"--format junit:junit.xml")
	assert.Regexp(t, `(?s)copy 1.*18 scenarios \(18 passed\)`, passed.stdout.String())
	assert.Contains(t, passed.stdout.String(), "copy 2")
	assert.Contains(t, w.read("junit.xml"), `tests="18"`)
	assert.Empty(t, w.leftBehind())

	for _, ending := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		w.background = w.start(run + "--tags '' features/refund.feature")
		w.awaitText(&w.background.stderr, "at end-of-day")
		assert.GreaterOrEqual(t, len(w.leftBehind()), 10, "each copy has four teams and a keeper")
		require.NoError(t, w.background.command.Process.Signal(ending))
		w.finish(w.background)
		if ending == syscall.SIGKILL {
			w.await("the copies are down", func() bool { return w.leftBehind() == nil })
		}
		assert.Empty(t, w.leftBehind())
	}
}

func TestACoordinatorKeepsCopiesWarm(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("up", `PROBE_TEAM=alpha probe & until [ -s "$STEPMESH_ADDRESS_FILE" ]; do sleep 0.05; done
echo "team=$(cat "$STEPMESH_ADDRESS_FILE")" >> "$STEPMESH_OUTPUT"; echo "param.copy=$STEPMESH_PARAM_BRANCH-$$" >> "$STEPMESH_OUTPUT"; echo "up $STEPMESH_PARAM_BRANCH" >> told`)
	w.write("server.yaml", "up: sh up\ndown: echo down >> told\npool: 1\nparams: {branch: main}\n")
	w.write("told", "")
	w.startServer("--config server.yaml")
	w.must("ada", "ProjectService/CreateProject", object{"name": "shop"})
	w.write("features/a.feature", "Feature: A\n  Scenario: A\n    Given alpha books ${param.copy}\n    And after 3 seconds alpha books ${param.copy}\n")
	told := func(what string, n int) {
		w.await(fmt.Sprint(n, " × ", what), func() bool { return strings.Count(w.read("told"), what) == n })
	}
	run := "stepmesh run --project shop --server " + w.vars["server"]
	w.await("a copy is warm", func() bool { code, _ := w.call("ada", "CatalogService/ListSteps", nil); return code == "ok" })
	w.background = w.start(run)
	w.awaitText(&w.background.stderr, "waits until")
	told("up main", 2)
	w.server.kill()
	w.startServer("--config server.yaml")
	require.Zero(t, w.finish(w.background).status(), w.background)
	w.mustRun(0, run+" --set branch=v7")

	entries := w.entries()
	require.Len(t, entries, 4)
	assert.Equal(t, entries[0], entries[1], "a run keeps its copy through a crash")
	assert.Contains(t, entries[0], "books main-")
	assert.Contains(t, entries[2], "books v7-")
	told("up main", 3)
	told("down", 3)
	w.stopServer()
	told("down", 4)
}

func TestAHeldTrialGivesUpTheLastCopy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("up", `PROBE_TEAM=alpha probe & until [ -s "$STEPMESH_ADDRESS_FILE" ]; do sleep 0.05; done
echo "team=$(cat "$STEPMESH_ADDRESS_FILE")" >> "$STEPMESH_OUTPUT"`)
	w.write("server.yaml", "up: sh up\nmax-copies: 1\n")
	w.startServer("--config server.yaml")
	w.must("ada", "ProjectService/CreateProject", object{"name": "shop"})
	request := func(step string, trial bool) object {
		files := []object{{"path": "a.feature", "text": "Feature: A\nScenario: A\nGiven " + step}}
		return object{"project": "shop", "trial": trial, "selection": object{"files": files}, "settings": object{"hold": "900s"}}
	}
	awaitHold := func(run int) {
		w.await("the scenario is held", func() bool {
			return w.must("ada", "RunService/GetRun", object{"run": run}).get("summary.progress.held") != nil
		})
	}
	w.must("ada", "RunService/SubmitRun", request("alpha sees paid", true))
	awaitHold(1)
	w.must("ada", "RunService/SubmitRun", request("alpha sees paid", false))
	assert.Equal(t, true, w.awaitRun(1).get("summary.progress.failed"))
	awaitHold(2)
	code, _ := w.call("ada", "RunService/SubmitRun", request("alpha books one", false))
	assert.Equal(t, "resource_exhausted", code, "only a trial gives way")
	w.write("paid", "")
	w.must("ada", "RunService/ContinueScenario", object{"run": 2, "hold": 1})
	assert.Nil(t, w.awaitRun(2).get("summary.progress.failed"))
	w.stopServer()
}

func TestALoadComparisonNamesTheTeamThatHasGotSlower(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	w.write("stepmesh.yaml", strings.Replace(w.read("stepmesh.yaml"), "100ms", "1s", 1))
	const load = "stepmesh load features/buying.feature:16 --rate 8/s --for 4s"
	assert.Regexp(t, `whole scenarios +32 +0 `, w.mustRun(0, load).stdout.String())
	slower := w.mustRun(1, load+" --use inventory=slow --compare 1").stdout.String()
	assert.Contains(t, slower, "Run 2 is slower than run 1, because of team inventory")
	assert.Regexp(t, `(?s)Steps that take longer:.*orders`, slower)
	assert.Contains(t, w.mustRun(2, load+" --compare 9").stderr.String(), "run 9 does not exist")
}
