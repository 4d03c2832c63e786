package owners_test

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/owners"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	passed  = recordv1.Status_STATUS_PASSED
	failed  = recordv1.Status_STATUS_FAILED
	skipped = recordv1.Status_STATUS_SKIPPED
)

func read(t *testing.T, texts ...string) *selection.Selection {
	t.Helper()
	var files []selection.File
	for i, text := range texts {
		files = append(files, selection.File{URI: fmt.Sprintf("%c.feature", 'a'+i), Text: text})
	}
	chosen, err := selection.Select(files, selection.Filter{})
	require.NoError(t, err)
	return chosen
}

func shop() *catalog.Catalog {
	return catalogtest.New(catalogtest.Manifest("bank", "pay", "lend"), catalogtest.Manifest("shop", "ship"))
}

func use(o *catalogv1.Ownership, pattern string) *catalogv1.Use {
	for _, team := range o.GetTeams() {
		for _, step := range team.GetSteps() {
			if step.GetPattern() == pattern {
				return step.GetUse()
			}
		}
	}
	return nil
}

func dependencies(o *catalogv1.Ownership) (all []string) {
	for _, d := range o.GetDependencies() {
		all = append(all, fmt.Sprint(d.GetTeam(), " on ", d.GetOn(), " ", d.GetKeys()))
	}
	return all
}

// history has the steps of one attempt.
type history struct {
	steps                []*recordv1.StepRecord
	recentErr, latestErr error
}

func (h history) scenario() *recordv1.Scenario {
	return &recordv1.Scenario{Attempts: []*recordv1.Attempt{{Steps: h.steps}}}
}

func (h history) Recent(context.Context, int) iter.Seq2[*recordv1.Scenario, error] {
	return func(yield func(*recordv1.Scenario, error) bool) { yield(h.scenario(), h.recentErr) }
}

func (h history) Latest(context.Context, string) (*recordv1.Scenario, error) {
	return h.scenario(), h.latestErr
}

func ran(team, text string, status recordv1.Status, seconds int64, result *stepv1.Result) *recordv1.StepRecord {
	return &recordv1.StepRecord{
		Step:   &recordv1.Step{Text: text, Bindings: []*recordv1.Binding{{Team: team, DefinitionId: text}}},
		Status: status,
		Tries:  []*recordv1.Try{{Started: &timestamppb.Timestamp{}, Ended: &timestamppb.Timestamp{Seconds: seconds}, Result: result}},
	}
}

func TestUsesAndUndefinedStepsAreCounted(t *testing.T) {
	chosen := read(t,
		"Feature: f\nScenario: one\n* pay\n* pay\n* ship\nScenario: two\n# owed by: post\n* deliver\n* pay",
		"Feature: g\nScenario: three\n* deliver\n* pay")
	o, err := owners.Report(t.Context(), shop(), chosen, check.Stored{}, nil)
	require.NoError(t, err)

	assert.Equal(t, []string{"a.feature:2", "a.feature:6", "b.feature:2"}, use(o, "pay").GetScenarios())
	assert.Equal(t, []string{"a.feature", "b.feature"}, use(o, "pay").GetFiles())
	require.NotNil(t, use(o, "lend"))
	assert.Empty(t, use(o, "lend").GetScenarios())

	require.Len(t, o.GetFeatures(), 2)
	f := o.GetFeatures()[0]
	assert.Equal(t, []uint32{2, 5, 4}, []uint32{f.GetScenarios(), f.GetSteps(), f.GetOwnedSteps()})
	assert.Equal(t, []string{"bank", "shop"}, f.GetTeams())

	require.Len(t, o.GetUndefinedSteps(), 1)
	assert.Equal(t, "post", o.GetUndefinedSteps()[0].GetOwedBy())
	assert.Equal(t, []string{"a.feature:8", "b.feature:3"}, o.GetUndefinedSteps()[0].GetPlaces())
}

func TestAnAmbiguousStepUsesBothPatternsAndHasNoOwner(t *testing.T) {
	c := catalogtest.New(catalogtest.Manifest("bank", "pay"), catalogtest.Manifest("shop", "{word}"))
	o, err := owners.Report(t.Context(), c, read(t, "Feature: f\nScenario: s\n* pay"), check.Stored{}, nil)
	require.NoError(t, err)
	assert.Len(t, use(o, "pay").GetScenarios(), 1)
	assert.Len(t, use(o, "{word}").GetScenarios(), 1)
	assert.Zero(t, o.GetFeatures()[0].GetOwnedSteps())
	assert.Empty(t, o.GetUndefinedSteps())
}

func TestHiddenFilesAreOnlyCounted(t *testing.T) {
	hidden := read(t, "Feature: private\nScenario: private\n* pay\n* pay\n* private", "private")
	o, err := owners.Report(t.Context(), shop(), read(t, "nonsense"), check.Stored{Hidden: []check.Part{{Selection: hidden}}}, nil)
	require.NoError(t, err)
	assert.EqualValues(t, 1, use(o, "pay").GetOtherScenarios())
	assert.EqualValues(t, 1, o.GetOtherUnreadableFiles())
	assert.Len(t, o.GetUnreadableFiles(), 1)
	assert.NotContains(t, prototext.Format(o), "private")
}

func TestDeclaredKeysMakeDependenciesBetweenTeamsOnly(t *testing.T) {
	bank := catalogtest.Manifest("bank", "pay", "lend")
	bank.Patterns[0].Provides = []string{"receipt"}
	bank.Patterns[1].Needs = []string{"receipt"}
	bank.Hooks = []*stepv1.Hook{{Id: "h", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, Provides: []string{"account"}}}
	seller := catalogtest.Manifest("shop", "ship")
	seller.Patterns[0].Needs = []string{"receipt", "account", "unprovided"}
	o, err := owners.Report(t.Context(), catalogtest.New(bank, seller), read(t), check.Stored{}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"shop on bank [account receipt]"}, dependencies(o))
	assert.Equal(t, []string{"shop"}, use(o, "pay").GetDependants())
}

func TestAKeyWithANameIsOneDependencyForAllNames(t *testing.T) {
	bank := catalogtest.Manifest("bank", "pay {word}")
	bank.Patterns[0].Provides = []string{"account.<1>", "card.<1>"}
	seller := catalogtest.Manifest("shop", "ship {int} to {word}")
	seller.Patterns[0].Needs = []string{"account.<2>", "account.the shop"}
	cards := map[string]*stepv1.Value{"card.Noor": {Json: "1"}, "card.J. Doe": {Json: "2"}}
	h := history{steps: []*recordv1.StepRecord{
		ran("bank", "pay {word}", passed, 1, &stepv1.Result{Changes: cards}),
		ran("shop", "ship {int} to {word}", passed, 1, &stepv1.Result{Reads: []string{"card.Noor", "card.J. Doe"}}),
	}}
	o, err := owners.Report(t.Context(), catalogtest.New(bank, seller), read(t), check.Stored{}, h)
	require.NoError(t, err)
	assert.Equal(t, []string{"shop on bank [account.<1> card.<1>]"}, dependencies(o))
}

func TestHistoryGivesResultsAndUndeclaredDependencies(t *testing.T) {
	h := history{steps: []*recordv1.StepRecord{
		ran("bank", "pay", passed, 1, &stepv1.Result{Reads: []string{"parcel"}, Changes: map[string]*stepv1.Value{"receipt": {Json: "1"}}}),
		ran("shop", "ship", passed, 1, &stepv1.Result{Reads: []string{"receipt"}, Changes: map[string]*stepv1.Value{"parcel": {Json: "1"}}}),
		ran("bank", "pay", failed, 3, nil),
		ran("bank", "lend", skipped, 9, nil),
		ran("gone", "vanish", passed, 9, nil),
	}}
	chosen := read(t, "Feature: f\nScenario: s\n* pay\n* ship\n* pay", "Feature: edited\nScenario: s\n* pay\n* lend\n* pay")
	o, err := owners.Report(t.Context(), shop(), chosen, check.Stored{}, h)
	require.NoError(t, err)

	results := use(o, "pay").GetResults()
	assert.Equal(t, []uint32{2, 1}, []uint32{results.GetExecutions(), results.GetPassed()})
	assert.Equal(t, 2*time.Second, results.GetMeanTime().AsDuration())
	assert.Nil(t, use(o, "lend").GetResults())
	assert.EqualValues(t, 2, o.GetTeams()[0].GetResults().GetExecutions())
	assert.Equal(t, []string{"shop on bank [receipt]"}, dependencies(o), "a key that is read before it is set links nobody")
	assert.EqualValues(t, 2, o.GetFeatures()[0].GetPassingSteps(), "up to the failure")
	assert.EqualValues(t, 1, o.GetFeatures()[1].GetPassingSteps(), "up to the edit")
}

func TestAHistoryThatCannotBeReadFailsTheReport(t *testing.T) {
	for _, h := range []history{{recentErr: assert.AnError}, {latestErr: assert.AnError}} {
		_, err := owners.Report(t.Context(), shop(), read(t, "Feature: f\nScenario: s\n* pay"), check.Stored{}, h)
		assert.ErrorIs(t, err, assert.AnError)
	}
}
