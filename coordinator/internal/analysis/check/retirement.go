package check

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// Retirement returns what would go wrong if a team were gone.
func Retirement(c *catalog.Catalog, chosen *selection.Selection, team string) *catalogv1.Findings {
	return difference(c, c.Without(team), chosen, team)
}

// InUse is like [Retirement], but works from a shared coordinator's report of owners.
// It returns nil if the report shows that no stored scenario needs the team.
func InUse(o *catalogv1.Ownership, team string) *catalogv1.Findings {
	findings := &catalogv1.Findings{Candidate: team, Teams: uint32(len(o.GetTeams()))}
	for _, feature := range o.GetFeatures() {
		findings.Scenarios += feature.GetScenarios()
	}
	for _, t := range o.GetTeams() {
		findings.Patterns += uint32(len(t.GetSteps()))
		for _, step := range t.GetSteps() {
			if use := step.GetUse(); t.GetName() == team && (len(use.GetScenarios()) > 0 || use.GetOtherScenarios() > 0) {
				findings.Findings = append(findings.Findings, &catalogv1.Finding{
					Severity: Error, Kind: "removed", Message: hiddenMessages["removed"], Patterns: []*catalogv1.Step{step},
					Scenarios: use.GetScenarios(), OtherScenarios: use.GetOtherScenarios(),
				})
			}
		}
	}
	if !slices.ContainsFunc(o.GetTeams(), func(t *catalogv1.Team) bool { return t.GetName() == team }) {
		addUnchecked(findings, true, "the coordinator has no team "+team+" in this environment", "")
	}
	if caveat := Caveat(o); caveat != "" {
		addUnchecked(findings, true, caveat, "")
	}
	if findings.GetFindings() == nil {
		return nil
	}
	return findings
}
