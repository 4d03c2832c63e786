package check

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// References returns the mistyped references in scenarios whose steps are bound.
func References(c *catalog.Catalog, plans []*recordv1.Plan) []*catalogv1.Finding {
	k := newChecker(c, &selection.Selection{})
	for _, p := range plans {
		k.references(p)
	}
	return k.result().GetFindings()
}

func (k *checker) references(p *recordv1.Plan) {
	for _, step := range p.GetSteps() {
		for _, r := range reference.In(step) {
			if err := r.Check(); err != nil {
				k.aboutStep(fmt.Sprint(p.GetUri(), step.GetLine(), r), p, step, &catalogv1.Finding{
					Severity: Error, Kind: "unknown-value", Message: fmt.Sprintf("%v: %v", r, err),
					Advice: "If it is plain text, put a backslash in front of it.",
				})
			}
		}
		for _, miss := range reference.NearMisses(step) {
			k.aboutStep(fmt.Sprint(p.GetUri(), step.GetLine(), miss.Written), p, step, &catalogv1.Finding{
				Severity: Warning, Kind: "near-miss", Message: miss.Written + " is plain text, and is sent as it is written",
				Advice: fmt.Sprintf("For a value, write %v.", miss.Meant),
			})
		}
	}
}
