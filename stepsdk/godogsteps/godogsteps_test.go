package godogsteps_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cucumber/godog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/godogsteps"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func mounted(initialize func(*godog.ScenarioContext)) *stepsdk.Team {
	team := stepsdk.NewTeam("bank")
	godogsteps.Mount(team, initialize)
	return team
}

func TestAnAbandonedStepHasNotReturnedUntilTheTeamsCodeHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		team := mounted(func(sc *godog.ScenarioContext) {
			sc.Step("^it$", func() { time.Sleep(time.Hour) })
		})
		steps, err := (*glue.Team)(team).Build()
		require.NoError(t, err)
		execute := func(id string) execution.Report {
			return steps.Execute(t.Context(), &stepv1.ExecuteRequest{
				DefinitionId: id, Scenario: &stepv1.Scenario{Id: "one"}, Step: &stepv1.Step{Text: "it"}, Timeout: durationpb.New(time.Second),
			})
		}
		execute(steps.Manifest.Hooks[0].Id)

		report := execute(steps.Manifest.Patterns[0].Id)
		assert.True(t, report.Result.Abandoned)
		<-report.Returned
		assert.Equal(t, time.Hour, time.Since(report.Began))
	})
}

func TestNestedStepsCannotEachBeHandedOn(t *testing.T) {
	team := mounted(func(sc *godog.ScenarioContext) {
		sc.Step(`^(\w+) is asked$`, func(ctx context.Context, who string) { godogsteps.T(ctx).Delegate(who + " pays") })
		sc.Step(`^both are asked$`, func() godog.Steps { return godog.Steps{"Ann is asked", "Bob is asked"} })
	})
	s := steptest.New(t, team)
	assert.Equal(t, "Ann pays", s.Try("Ann is asked").Delegate)
	assert.Equal(t, "Bob pays", s.Try("Bob is asked").Delegate)

	both := s.Try("both are asked")
	assert.Equal(t, steptest.Failed, both.Status)
	assert.Contains(t, both.Message, "Ann pays\n  Bob pays")
}

func TestOnlyALibrarysStepsAreShared(t *testing.T) {
	own := func(sc *godog.ScenarioContext) { sc.Step("^own$", func() {}) }
	library := func(sc *godog.ScenarioContext) { sc.Step("^of a library$", func() {}) }
	team := stepsdk.NewTeam("bank")
	godogsteps.Mount(team, func(sc *godog.ScenarioContext) {
		own(sc)
		library(sc)
	}, godogsteps.Shared(library))
	steps, err := (*glue.Team)(team).Build()
	require.NoError(t, err)
	assert.False(t, steps.Manifest.Patterns[0].Shared)
	assert.True(t, steps.Manifest.Patterns[1].Shared)

	team = stepsdk.NewTeam("bank")
	godogsteps.Mount(team, own, godogsteps.Shared(library))
	_, err = (*glue.Team)(team).Build()
	assert.ErrorContains(t, err, "the library has `^of a library$`, and the team does not")
}

func TestAValueArrivesWholeOrTheStepIsNotRun(t *testing.T) {
	var got []string
	steps, err := (*glue.Team)(mounted(func(sc *godog.ScenarioContext) {
		sc.Step(`^Ann pays Bob$`, func() { got = []string{"another definition"} })
		sc.Step(`(?s)^(.*) pays (.*)$`, func(payer, payee string) { got = []string{payer, payee} })
	})).Build()
	require.NoError(t, err)
	scenario := &stepv1.Scenario{Id: "one"}
	steps.Execute(t.Context(), &stepv1.ExecuteRequest{DefinitionId: steps.Manifest.Hooks[0].Id, Scenario: scenario})
	pay := func(payer, payee string) *stepv1.Result {
		got = nil
		step := &stepv1.Step{Text: payer + " pays " + payee, Arguments: []*stepv1.Argument{
			{Group: &stepv1.Group{Value: &payer}}, {Group: &stepv1.Group{Value: &payee}},
		}}
		return steps.Execute(t.Context(), &stepv1.ExecuteRequest{DefinitionId: steps.Manifest.Patterns[1].Id, Scenario: scenario, Step: step}).Result
	}
	for _, payer := range []string{"Ann", "A pays B", "", " ", `"it's"`, `C:\new\`, "a\nb\r\n"} {
		assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, pay(payer, "Bob").GetOutcome())
		assert.Equal(t, []string{payer, "Bob"}, got)
	}

	result := pay("A", "B pays C")
	assert.Equal(t, stepv1.Outcome_OUTCOME_FAILED, result.GetOutcome())
	assert.Contains(t, result.GetMessage(), "the step was not run: godog does not split its text into the values `A`, `B pays C`")
	assert.Nil(t, got)
}

func TestTheManifestNamesGodog(t *testing.T) {
	steps, err := (*glue.Team)(mounted(func(sc *godog.ScenarioContext) { sc.Step("^it$", func() {}) })).Build()
	require.NoError(t, err)
	assert.Equal(t, "godog", steps.Manifest.GetRunner())
}

func TestAFailedCheckKeepsItsPercentSigns(t *testing.T) {
	s := steptest.New(t, mounted(func(sc *godog.ScenarioContext) {
		sc.Step(`^(\S+) is checked$`, func(ctx context.Context, value string) { godog.T(ctx).Errorf("got %s", value) })
		sc.Step(`^a secret is checked for$`, func(ctx context.Context) {
			godogsteps.T(ctx).Mask("made%2Fup%3Dpassword")
			godog.T(ctx).Errorf("got %s", "made%2Fup%3Dpassword")
		})
	}))
	for _, value := range []string{"5%", "a%20b%s", "100%%", "%w"} {
		assert.Equal(t, "got "+value, s.Try(value+" is checked").Message)
	}
	assert.Equal(t, "got [hidden]", s.Try("a secret is checked for").Message)
}
