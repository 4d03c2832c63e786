// Shopping is an ordinary godog suite, for the tests of package godogsteps. Given
// feature files it runs them under godog; given none it serves the same steps as a team.
package main

import (
	"os"
	"time"

	"github.com/cucumber/godog"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/godogsteps"
)

func main() {
	if paths := os.Args[1:]; len(paths) > 0 {
		os.Exit(godog.TestSuite{
			TestSuiteInitializer: InitializeTestSuite, ScenarioInitializer: InitializeScenario,
			Options: &godog.Options{Format: "cucumber:godog.json", Paths: paths, Strict: true},
		}.Run())
	}
	team := stepsdk.NewTeam("shopping")
	godogsteps.Mount(team, InitializeScenario, godogsteps.Suite(InitializeTestSuite),
		godogsteps.With(`^the till has woken up$`, stepsdk.Repeatable(), stepsdk.Timeout(500*time.Millisecond)))
	stepsdk.Main(team)
}
