package godogsteps_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func onlyInFull(t *testing.T) {
	t.Helper()
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("it builds with other versions of godog; set STEPMESH_FULL=1")
	}
}

func goCommand(dir string, args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Dir = dir
	return command
}

func mustRun(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", command, out)
	return string(out)
}

func TestFullTheTestsOfGodogStepsPassWithGodog016(t *testing.T) {
	onlyInFull(t)
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(testbed.Root(), name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	// The variable also reaches the builds that the acceptance tests make.
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -modfile="+filepath.Join(dir, "go.mod"))
	mustRun(t, goCommand(testbed.Root(), "get", "github.com/cucumber/godog@v0.16.0"))
	mustRun(t, goCommand(testbed.Root(), "test", "-skip", "^TestFull", "./stepsdk/godogsteps"))
	// The snippets' test builds a module of its own, which cannot use this go.mod.
	assert.Contains(t, mustRun(t, goCommand(testbed.Root(), "test", "-v", "-run", "Godog", "-skip", "Snippets", "./coordinator/acceptance")),
		"--- PASS: TestAGodogSuiteGivesTheSameResultsThroughStepmesh")
}

// teamOnMessages21 is a module whose steps name a type that godog 0.16 has left behind.
func teamOnMessages21(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main

import (
	"github.com/cucumber/godog"
	messages "github.com/cucumber/messages/go/v21"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/godogsteps"
)

func main() {
	team := stepsdk.NewTeam("bank")
	godogsteps.Mount(team, func(sc *godog.ScenarioContext) {
		sc.Step("^a table$", func(table *godog.Table) { var _ []*messages.PickleTableRow = table.Rows })
	})
	stepsdk.Main(team)
}
`), 0o600))
	mustRun(t, goCommand(dir, "mod", "init", "example.com/bank"))
	mustRun(t, goCommand(dir, "mod", "edit", "-require=github.com/cucumber/godog@v0.15.1", "-replace=github.com/stepmesh/stepmesh="+testbed.Root()))
	mustRun(t, goCommand(dir, "mod", "tidy"))
	return dir
}

func TestFullTheSDKLeavesATeamsGodogAsItIs(t *testing.T) {
	onlyInFull(t)
	assert.Contains(t, mustRun(t, goCommand(teamOnMessages21(t), "run", ".", "--manifest")), "^a table$")
}

func TestFullAGodogThatCannotBeServedIsNamed(t *testing.T) {
	onlyInFull(t)
	dir := teamOnMessages21(t)
	mustRun(t, goCommand(dir, "mod", "edit", "-replace=github.com/cucumber/godog=github.com/cucumber/godog@v0.15.0"))
	out, err := goCommand(dir, "run", "-mod=mod", ".", "--manifest").CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `godog v0\.15\.0 .*cannot be served.* use godog 0\.15\.1 or 0\.16`, string(out))
}
