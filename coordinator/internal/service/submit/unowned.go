package submit

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxUnowned bounds the steps that are named before a run.
const maxUnowned = 10

// unownedWarnings names the undefined and ambiguous steps of a run, which it may reach only after a wait of days.
// A line that several scenarios share is named once.
func unownedWarnings(plans []*recordv1.Plan) []string {
	var warnings []string
	places := map[string]bool{}
	scenarios := map[*recordv1.Plan]bool{}
	for _, p := range plans {
		for _, step := range p.GetSteps() {
			if plan.Owner(step) != nil {
				continue
			}
			scenarios[p] = true
			place := plan.StepPlace(p, step)
			if !places[place] && len(places) < maxUnowned {
				warnings = append(warnings, place+": warning: "+report.Unowned(step))
			}
			places[place] = true
		}
	}
	if extra := len(places) - maxUnowned; extra > 0 {
		warnings = append(warnings, fmt.Sprintf("And %s like these. --dry-run shows them all.", report.Count(extra, "more step")))
	}
	if len(scenarios) > 0 {
		warnings = append(warnings, report.Count(len(scenarios), "scenario")+" cannot pass as written. The steps before such a step still run.")
	}
	return warnings
}
