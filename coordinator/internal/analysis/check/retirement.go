package check

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// Retirement returns what would go wrong if a team were gone.
func Retirement(c *catalog.Catalog, chosen *selection.Selection, team string) *catalogv1.Findings {
	return difference(c, c.Without(team), []Part{{Selection: chosen}}, team).result()
}

// InUse is like [Retirement], but works from a shared coordinator's report of owners.
// It returns nil if the report shows that no stored scenario needs the team, nor any composite step but its own.
func InUse(o *catalogv1.Ownership, team string) *catalogv1.Findings {
	findings := &catalogv1.Findings{Candidate: team, Teams: uint32(len(o.GetTeams()))}
	for _, feature := range o.GetFeatures() {
		findings.Scenarios += feature.GetScenarios()
	}
	for _, t := range o.GetTeams() {
		findings.Patterns += uint32(len(t.GetSteps()))
		for _, step := range t.GetSteps() {
			if use := step.GetUse(); t.GetName() == team && usedByOthers(use, team) {
				findings.Findings = append(findings.Findings, &catalogv1.Finding{
					Severity: Error, Kind: "removed", Message: hiddenMessages["removed"], Patterns: []*catalogv1.Step{step}, Advice: usedIn(use, team),
					Scenarios: use.GetScenarios(), OtherScenarios: use.GetOtherScenarios(), OtherComposites: use.GetOtherComposites(),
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

func usedByOthers(use *catalogv1.Use, team string) bool {
	return len(use.GetScenarios()) > 0 || use.GetOtherScenarios() > 0 || use.GetOtherComposites() > 0 || usedIn(use, team) != ""
}

// usedIn names the composite steps that have a team's step and are not its own, or is empty.
func usedIn(use *catalogv1.Use, team string) string {
	var places []string
	for _, user := range use.GetComposites() {
		if user.GetTeam() != team {
			places = append(places, user.GetPlace())
		}
	}
	if places == nil {
		return ""
	}
	return "Composite steps have it, at " + strings.Join(places, ", ") + "."
}
