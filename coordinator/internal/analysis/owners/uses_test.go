package owners_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/owners"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func project(t *testing.T, prefix, steps, feature string) *selection.Selection {
	t.Helper()
	chosen, err := selection.Select([]selection.File{{URI: prefix + "a.steps", Text: steps}, {URI: prefix + "a.feature", Text: feature}}, selection.Filter{})
	require.NoError(t, err)
	require.Empty(t, chosen.Faults)
	return chosen
}

func users(use *catalogv1.Use) (all []string) {
	for _, user := range use.GetComposites() {
		all = append(all, user.GetTeam()+" "+user.GetPlace())
	}
	return all
}

func TestTheStepsOfACompositeStepAreUsedByItAndByItsScenarios(t *testing.T) {
	post := catalogtest.Manifest("post")
	post.StepsFiles = []*stepv1.StepsFile{{File: "post.steps", Text: "Step: deliver\n* ship\n"}}
	c := catalogtest.New(catalogtest.Manifest("bank", "pay", "lend"), catalogtest.Manifest("shop", "ship"), post)
	chosen := project(t, "", "Step: buy\n* pay\n* pay\n* deliver\nStep: borrow {n:int}\n* lend\n# owed by: bank\n* sign <n>\n", "Feature: f\nScenario: s\n* buy\n")
	h := history{steps: []*recordv1.StepRecord{ran("bank", "pay", passed, 1, nil), ran("bank", "pay", passed, 1, nil), ran("shop", "ship", failed, 1, nil)}}
	o, err := owners.Report(t.Context(), c, chosen, check.Stored{}, h)
	require.NoError(t, err)

	for _, pattern := range []string{"buy", "pay", "deliver", "ship"} {
		assert.Equal(t, []string{"a.feature:2"}, use(o, pattern).GetScenarios(), pattern)
	}
	assert.Equal(t, []string{"this project a.steps:1"}, users(use(o, "pay")))
	assert.Equal(t, []string{"post post.steps:1"}, users(use(o, "ship")))
	assert.Equal(t, []string{"this project a.steps:5"}, users(use(o, "lend")))
	assert.Empty(t, use(o, "lend").GetScenarios())

	feature := o.GetFeatures()[0]
	assert.Equal(t, []string{"bank", "post", "shop"}, feature.GetTeams())
	assert.Equal(t, []uint32{1, 1, 0}, []uint32{feature.GetSteps(), feature.GetOwnedSteps(), feature.GetPassingSteps()})
	require.Len(t, o.GetUndefinedSteps(), 1)
	owed := o.GetUndefinedSteps()[0]
	assert.Equal(t, []string{"sign <n>", "bank", "a.steps:8"}, append([]string{owed.GetText(), owed.GetOwedBy()}, owed.GetPlaces()...))
}

func TestEachProjectCountsWithItsOwnCompositeSteps(t *testing.T) {
	const feature = "Feature: f\nScenario: s\n* buy\n"
	stored := check.Stored{
		Shown:  []check.Part{{Project: "p", Selection: project(t, "p:", "Step: buy\n* lend\n", feature)}},
		Hidden: []check.Part{{Selection: project(t, "secret:", "Step: buy\n* ship\nStep: a secret\n* ship\n* secretly\n", feature)}},
	}
	o, err := owners.Report(t.Context(), shop(), project(t, "", "Step: buy\n* pay\n", feature), stored, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.feature:2"}, use(o, "buy").GetScenarios())
	assert.Equal(t, []string{"p:a.feature:2"}, use(o, "lend").GetScenarios())
	assert.Equal(t, []string{"project p p:a.steps:1"}, users(use(o, "lend")))
	assert.EqualValues(t, 1, use(o, "ship").GetOtherScenarios())
	assert.EqualValues(t, 2, use(o, "ship").GetOtherComposites())
	assert.NotContains(t, prototext.Format(o), "secret")
}

func TestTeamsDoNotDependOnEachOtherForSharingALibrary(t *testing.T) {
	mounting := func(team string) *stepv1.Manifest {
		m := catalogtest.Manifest(team, "call", "look")
		m.Patterns[0].Provides = []string{"response"}
		m.Patterns[1].Needs = []string{"response"}
		for _, p := range m.GetPatterns() {
			p.Shared = true
		}
		return m
	}
	post := catalogtest.Manifest("post", "ship")
	post.Patterns[0].Needs = []string{"response"}
	o, err := owners.Report(t.Context(), catalogtest.New(mounting("bank"), mounting("shop"), post), read(t), check.Stored{}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"post on bank [response]", "post on shop [response]"}, dependencies(o))
}
