package selection

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

// Assignments returns, by a step's text, the team that a comment assigns it to, there or wherever else that text stands.
func (s *Selection) Assignments() map[string]string {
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
