package selection

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// OwedBy returns the team that a comment assigns a step to, there or wherever else its text stands.
func (s *Selection) OwedBy(step *recordv1.Step) string {
	return s.assignments()[step.GetText()]
}

func (s *Selection) assignments() map[string]string {
	if s.owed == nil {
		s.owed = map[string]string{}
		for _, d := range s.Documents {
			s.readAssignments(d)
		}
	}
	return s.owed
}

func (s *Selection) readAssignments(d *gherkin.Document) {
	teams := d.Assignments()
	for _, scenario := range d.Scenarios {
		for _, step := range scenario.Plan.GetSteps() {
			if team := teams[step.GetLine()]; team != "" {
				s.owed[step.GetText()] = team
			}
		}
	}
}
