package touch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/touch"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func team(name string, patterns ...string) *stepv1.Manifest {
	m := &stepv1.Manifest{Team: name}
	for _, source := range patterns {
		m.Patterns = append(m.Patterns, &stepv1.Pattern{Id: source, Source: source, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION})
	}
	return m
}

func shop() []*stepv1.Manifest {
	orders := team("orders", "it orders {word}", "both do it")
	orders.Hooks = []*stepv1.Hook{{Id: "seed", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, Tags: "@seeded"}}
	inventory := team("inventory", "it counts", "both do it")
	inventory.StepsFiles = []*stepv1.StepsFile{{File: "stock.steps", Text: "Step: it restocks\n  Given it orders more\n"}}
	return []*stepv1.Manifest{orders, inventory, team(builtin.Team, "Stepmesh stops {word}")}
}

func catalogOf(t *testing.T, teams []*stepv1.Manifest) *catalog.Catalog {
	var manifests []*registry.Manifest
	for _, m := range teams {
		checked, err := registry.NewManifest(m)
		require.NoError(t, err)
		manifests = append(manifests, checked)
	}
	return catalog.Of(manifests, nil)
}

// journey is one scenario, as it is at some time.
type journey struct {
	tags, step string
	// shopping is the step that the composite step "it shops" stands for.
	shopping string
	teams    []*stepv1.Manifest
}

func (j journey) read(t *testing.T) (*selection.Selection, *catalog.Catalog) {
	files := []selection.File{{URI: "a.feature", Text: "Feature: F\n" + j.tags + "\nScenario: S\nGiven " + j.step + "\n"}}
	if j.shopping != "" {
		files = append(files, selection.File{URI: "a.steps", Text: "Step: it shops\n  Given " + j.shopping + "\n"})
	}
	chosen, err := selection.Select(files, selection.Filter{})
	require.NoError(t, err)
	require.Empty(t, chosen.Faults)
	if j.teams == nil {
		j.teams = shop()
	}
	return chosen, catalogOf(t, j.teams).WithProject(chosen.Composites)
}

// sightings gives the journey a whole trace in run 7, which does not show inventory.
func (j journey) sightings(t *testing.T) *recordv1.Sightings {
	chosen, c := j.read(t)
	planned, err := plan.New(c).Run(chosen.Plans())
	require.NoError(t, err)
	p := planned[0]
	whole := &recordv1.Clear{Steps: touch.Fingerprint(p), Tags: p.GetTags(), Teams: plan.Teams(p.GetSteps())}
	return &recordv1.Sightings{Component: "inventory", Heard: true, Scenarios: map[string]*recordv1.Sighting{
		p.GetKey(): {Run: 7, Finding: &recordv1.Sighting_Clear{Clear: whole}},
	}}
}

func (j journey) why(t *testing.T, sightings ...*recordv1.Sightings) touch.Reason {
	chosen, c := j.read(t)
	return touch.NewJudge(c, sightings).Why(chosen.Plans()[0], "inventory")
}

func TestAScenarioThatNamesTheTeamIsChosenWhateverItsTraceShows(t *testing.T) {
	for want, j := range map[string]journey{
		"it has a step of team inventory":                                 {step: "it counts"},
		`its composite step "it shops" has a step of team inventory`:      {step: "it shops", shopping: "it counts"},
		"it has a composite step of team inventory":                       {step: "it restocks"},
		`team inventory is one of those that match its step "both do it"`: {step: "both do it"},
		`its step "Stepmesh stops inventory" names inventory`:             {step: "Stepmesh stops inventory"},
		`its step "Stepmesh sees orders call inventory" names inventory`:  {step: "Stepmesh sees orders call inventory"},
		"it has the tag @needs:inventory":                                 {tags: "@needs:db,inventory", step: "it orders shoes"},
	} {
		assert.Equal(t, touch.Reason{Text: want, Known: true}, j.why(t, j.sightings(t)))
	}
}

func TestATraceRulesOutOnlyWhatItWasMadeOf(t *testing.T) {
	const changed = "its steps, their owners or its hooks have changed since its trace in run 7"
	then := journey{step: "it shops", shopping: "it orders shoes"}
	for _, test := range []struct {
		name string
		now  journey
		want string
	}{
		{"the same", then, ""},
		{"a tag that steers nothing", journey{tags: "@smoke", step: "it shops", shopping: "it orders shoes"}, ""},
		{"another step", journey{step: "it orders boots"}, changed},
		{"an edited composite step", journey{step: "it shops", shopping: "it orders boots"}, changed},
		{"a tag that brings a hook", journey{tags: "@seeded", step: "it shops", shopping: "it orders shoes"}, changed},
		{"another owner", journey{step: "it shops", shopping: "it orders shoes", teams: []*stepv1.Manifest{team("sales", "it orders {word}")}}, changed},
		{"a step that has gone", journey{step: "it shops", shopping: "it orders shoes", teams: shop()[1:]}, `its step "it orders shoes" has no one owner`},
		{"a composite step that uses itself", journey{step: "it shops", shopping: "it shops"}, `its step "it shops" has no one owner`},
	} {
		assert.Equal(t, touch.Reason{Text: test.want}, test.now.why(t, then.sightings(t)), test.name)
	}
	assert.Equal(t, touch.Reason{Text: "it has no trace yet"}, then.why(t))
}

func TestRunLevelHooksAndStepsThatWereHandedOnCount(t *testing.T) {
	j := journey{step: "it orders shoes"}
	sightings := j.sightings(t)
	sightings.Hooks = map[string]int64{"finance": 3}
	assert.Zero(t, j.why(t, sightings))
	sightings.Hooks["orders"] = 4
	assert.Equal(t, "the run-level hooks of team orders passed through inventory in run 4", j.why(t, sightings).Text)

	sightings = j.sightings(t)
	for _, sighting := range sightings.GetScenarios() {
		sighting.GetClear().Teams = []string{"orders", "inventory"}
	}
	assert.Equal(t, touch.Reason{Text: "team inventory took part in it in run 7", Known: true}, j.why(t, sightings))
}

func TestANameThatHasSentNoSpanGetsTheNearestThatHas(t *testing.T) {
	judge := touch.NewJudge(catalogOf(t, shop()), []*recordv1.Sightings{
		{Component: "inventory", Others: []string{"Inventory-API", "ledger"}}, {Component: "ledger", Heard: true},
	})
	assert.Contains(t, judge.Silence("inventory"), `another service.name, such as "Inventory-API"`)
	assert.False(t, judge.Unknown("inventory"))
	assert.Empty(t, judge.Silence("ledger"))
	assert.False(t, judge.Unknown("ledger"))
	assert.Equal(t, `"inventroy" is no team, and has never sent a span. The nearest name is "inventory"`, judge.Silence("inventroy"))
	assert.True(t, judge.Unknown("inventroy"))
}

func TestWhatCannotBeANameIsRefused(t *testing.T) {
	for _, names := range [][]string{{""}, {"a\x00"}, {"\xff"}, {strings.Repeat("a", 256)}, strings.Fields(strings.Repeat("a ", 21))} {
		assert.Error(t, touch.CheckNames(names), "%q", names)
	}
	assert.NoError(t, touch.CheckNames([]string{"unknown_service:java", "Stock API"}))
}
