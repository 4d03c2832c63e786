package check

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/spelling"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

func (k *checker) files() {
	for _, fault := range slices.Concat(k.part.Faults, k.part.MistypedSteps(k.catalog)) {
		k.add(fault.Error(), &catalogv1.Finding{
			Severity: Error, Kind: "gherkin", File: fault.URI, Line: uint32(fault.Line), Message: fault.Message, Element: fault.Element,
		})
	}
	for _, note := range k.part.Notes {
		severity := Suggestion
		if note.Warning {
			severity = Warning
		}
		k.add(fmt.Sprint(note), &catalogv1.Finding{Severity: severity, Kind: note.Kind, File: note.URI, Line: uint32(note.Line), Message: note.Message})
	}
	for _, d := range k.part.Documents {
		for _, examples := range d.EmptyExamples() {
			k.add(examples.Id, &catalogv1.Finding{
				Severity: Warning, Kind: "empty-examples", File: d.URI, Line: uint32(examples.Location.Line),
				Message: "these examples have no row, so they run nothing",
			})
		}
	}
}

// withinOwnSuites returns the part's scenarios but those that their team's own runner leaves out, such as unfinished ones.
func (k *checker) withinOwnSuites() []*gherkin.Scenario {
	if k.review != nil {
		return k.part.Scenarios
	}
	// A scenario that a run would refuse is checked, as it may be meant to be asked for by its tag.
	within, _ := k.part.WithinOwnSuites(k.catalog)
	for _, omitted := range within.Omitted {
		k.add(k.part.Project+"\x00"+omitted.GetTeam(), &catalogv1.Finding{
			Severity: Suggestion, Kind: "left-out", Advice: "To check them, name their tag with --tags.",
			Message: fmt.Sprintf("%s of team %s leaves out %d of the scenarios, and those were not checked", omitted.GetSource(), omitted.GetTeam(), omitted.GetScenarios()),
		})
	}
	return within.Scenarios
}

// placeholders reports each <name> that the examples have no column for, and returns the lines of the steps whose own text has one.
// In a table or doc string, one that resembles no column may be markup, and is only a warning.
func (k *checker) placeholders(s *gherkin.Scenario) map[uint32]bool {
	unfilled := map[uint32]bool{}
	for _, p := range s.Placeholders() {
		nearest := spelling.Nearest(p.Name, p.Columns)
		f := &catalogv1.Finding{
			Severity: Warning, Kind: "placeholder",
			Message: fmt.Sprintf("the examples have no column for <%s>; the nearest is <%s>", p.Name, nearest),
		}
		if p.InText || spelling.Slip(p.Name, nearest) {
			f.Severity = Error
		}
		step := s.Plan.GetSteps()[p.Step]
		unfilled[step.GetLine()] = unfilled[step.GetLine()] || p.InText
		k.aboutStep(fmt.Sprint(s.Plan.GetUri(), step.GetLine(), p.Name), s.Plan, step, f)
	}
	for _, tag := range s.UnfilledTags() {
		f := k.add("placeholder "+tag.Id, &catalogv1.Finding{
			Severity: Warning, Kind: "placeholder", File: s.Plan.GetUri(), Line: uint32(tag.Location.Line),
			Message: tag.Name + " is not filled in; give the examples a column for it",
		})
		k.review.mark(f, f.GetLine())
	}
	return unfilled
}
