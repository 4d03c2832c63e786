package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Candidate returns what would go wrong if a manifest took the place of its team's present ones.
func Candidate(c *catalog.Catalog, chosen *selection.Selection, candidate *registry.Manifest) *catalogv1.Findings {
	return change(c, c.With(candidate), chosen, candidate.GetTeam())
}

// Retirement returns what would go wrong if a team were gone.
func Retirement(c *catalog.Catalog, chosen *selection.Selection, team string) *catalogv1.Findings {
	return change(c, c.Without(team), chosen, team)
}

func change(present, proposed *catalog.Catalog, chosen *selection.Selection, team string) *catalogv1.Findings {
	before, after := run(present, chosen, team), run(proposed, chosen, team)
	all := len(after.order)
	after.order = slices.DeleteFunc(after.order, func(key string) bool {
		old, f := before.found[key], after.found[key]
		// A team that is down is nothing that a build has done.
		return f.GetKind() == "offline" || old != nil && !worse(f, old)
	})
	for _, key := range after.order {
		kind, subject, _ := strings.Cut(key, "\x00")
		if f, was := after.found[key], before.owners[subject]; kind == "undefined" && was != nil {
			f.Kind, f.Patterns = "removed", describe(was)
			f.Message = fmt.Sprintf("the step %q would have no owner, as its pattern is removed", strings.SplitN(subject, "\x00", 2)[1])
			f.Advice = "Keep the pattern, marked with stepsdk.Deprecated, until no scenario has it."
		}
	}
	result := after.result()
	result.Candidate, result.EarlierFindings = team, uint32(all-len(after.order))
	return result
}

// worse says whether a finding that was there before has become graver, or reaches more scenarios.
func worse(now, before *catalogv1.Finding) bool {
	return now.GetSeverity() == Error && before.GetSeverity() != Error || len(now.GetScenarios()) > len(before.GetScenarios())
}
