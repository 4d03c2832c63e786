package check

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/snippet"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Part is some scenarios of one project, with that project's composite steps. No other part's scenarios can use those.
type Part struct {
	*selection.Selection
	// Project is what the reader is told to call it. It is empty for the one that they ask about, and for a hidden part.
	Project string
	// OnlyScenarios says that the composite steps serve only to expand the scenarios, and belong to another part.
	OnlyScenarios bool
}

// Stored is the files that a shared coordinator keeps.
type Stored struct {
	// Shown holds what the reader may see, and Hidden the rest.
	Shown, Hidden []Part
	// Probed tells the reader how much of what is hidden each finding affects. It is only for trusted readers,
	// who could otherwise work out the hidden steps by checking one made-up pattern after another.
	Probed bool
}

// ShownWith returns all that the reader may see, if they have chosen some scenarios.
func (s Stored) ShownWith(chosen *selection.Selection) []Part {
	return slices.Concat([]Part{{Selection: chosen}}, s.Shown)
}

// TeamName returns what to call the owner of a pattern in the part's scope.
func (p Part) TeamName(team string) string {
	if team == catalog.Project && p.Project != "" {
		return "project " + p.Project
	}
	return team
}

// Debtor returns the team that a step of the part is chosen for or assigned to, if any.
func (p Part) Debtor(scope *composites.Scope, step *recordv1.Step) string {
	return scope.Debtor(step, p.Assignments())
}

// Snippets returns code for an undefined step of one of the part's scenarios.
func (p Part) Snippets(scope *composites.Scope, scenario *recordv1.Plan, step *recordv1.Step) []*catalogv1.Snippet {
	return snippet.Likeliest(step, scope.Planner.Debt(scenario, step, p.Debtor(scope, step)))
}
