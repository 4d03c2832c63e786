package check

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Slips returns the mistyped references in scenarios whose steps are bound, and the mistyped names and tags in the composite steps that they use.
func Slips(c *catalog.Catalog, plans []*recordv1.Plan) []*catalogv1.Finding {
	k := newChecker(c)
	used := map[*catalog.Entry]bool{}
	for _, p := range plans {
		k.references(p)
		for _, step := range composites.Steps(p) {
			e := c.Entry(plan.Owner(step))
			if e != nil && e.Composite != nil && !used[e] {
				used[e] = true
				k.definition(e)
			}
		}
	}
	return k.result().GetFindings()
}

// references reports each at the first step that has it, and not again at those that get it as a value.
func (k *checker) references(p *recordv1.Plan) {
	seen := map[string]bool{}
	for _, step := range composites.Steps(p) {
		if len(step.GetParents()) == 0 {
			clear(seen)
		}
		note := func(written string, f *catalogv1.Finding) {
			if !seen[written] {
				seen[written] = true
				k.aboutStep(k.lineSubject(p, step)+"\x00"+written, p, step, f)
			}
		}
		for _, r := range reference.In(step) {
			valueUnknown := k.trying != nil && strings.Contains(r.Path, "<")
			if err := r.Check(); err != nil && !valueUnknown {
				note(r.String(), &catalogv1.Finding{
					Severity: Error, Kind: "unknown-value", Message: fmt.Sprintf("%v: %v", r, err),
					Advice: "If it is plain text, put a backslash in front of it.",
				})
			}
		}
		if written, meant := k.planner.MistypedTeam(step); meant != "" {
			note(written, &catalogv1.Finding{
				Severity: Warning, Kind: "near-miss", Message: fmt.Sprintf("[%s] names no team, and is sent as it is written", written),
				Advice: fmt.Sprintf("To choose a team, write [%s].", meant),
			})
		}
		for _, miss := range reference.NearMisses(step) {
			note(miss.Written, &catalogv1.Finding{
				Severity: Warning, Kind: "near-miss", Message: miss.Written + " is plain text, and is sent as it is written",
				Advice: fmt.Sprintf("For a value, write %v.", miss.Meant),
			})
		}
	}
}
