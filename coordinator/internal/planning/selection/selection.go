// Package selection finds the files that a command names, reads them, and picks
// their scenarios by line, tag and name, and by what they touch.
package selection

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// MaxScenarios is the most scenarios that one run may have.
const MaxScenarios = 500_000

const maxExpandedBytes = 1 << 30

var errTooLarge = fmt.Errorf("the selection has more than %d scenarios, or %d MiB with its examples filled in; split it into several runs",
	MaxScenarios, maxExpandedBytes>>20)

// Selection is the files that were read and the scenarios picked from them.
type Selection struct {
	Files     []File
	Filter    Filter
	Documents []*gherkin.Document
	// Composites holds the composite steps of the .steps files among the files.
	Composites []*composite.Definition
	// Sources holds the text of each document, and then that of each .steps file.
	Sources   []*recordv1.Source
	Notes     []Note
	Scenarios []*gherkin.Scenario
	// Faults holds the errors of the files that could not be read as Gherkin.
	Faults []*gherkin.Error

	// Rerun says that the scenarios did not pass before. LeftOut holds what it does not repeat, though it did not pass.
	Rerun   bool
	LeftOut []string

	// Omitted counts the scenarios that their teams' own runners leave out.
	Omitted []*recordv1.Omitted
	// Elsewhere counts the scenarios that belong to other shards.
	Elsewhere   int
	otherShards []*gherkin.Scenario

	// Sightings holds what traces say of the names in the filter's Touching. Without it, no scenario has a trace.
	Sightings []*recordv1.Sightings
	// Remarks says what that filter has chosen, and what it could not know.
	Remarks []string
	// NotChecked counts what touches those names, and is left out by the filter's tags and names.
	NotChecked []*recordv1.NotChecked

	// named holds the scenarios at the files' lines, before the filter.
	named []*gherkin.Scenario
	// owed holds the team that each step's text is assigned to.
	owed map[string]string
}

// Plans returns the picked scenarios in their order.
func (s *Selection) Plans() []*recordv1.Plan {
	var plans []*recordv1.Plan
	for _, scenario := range s.Scenarios {
		plans = append(plans, scenario.Plan)
	}
	return plans
}

// Select reads the files and picks their scenarios. The faults of files are in the selection.
func Select(files []File, filter Filter) (*Selection, error) {
	if _, err := filter.compile(); err != nil {
		return nil, err
	}
	s := &Selection{Files: files, Filter: filter}
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return composite.IsFile(f.URI) })
	all, err := parseAll(files, filter)
	if err != nil {
		return nil, err
	}
	var errs []error
	for i, file := range all {
		d := file.document
		s.Faults = append(s.Faults, file.faults...)
		if d == nil {
			continue
		}
		s.Documents = append(s.Documents, d)
		s.Sources = append(s.Sources, file.source)
		s.Notes = append(s.Notes, file.Notes...)
		named, err := atLines(d, files[i].Lines)
		errs = append(errs, err)
		s.named = append(s.named, named...)
	}
	s.readComposites()
	err = s.pick(catalog.New(nil, nil))
	if errors.Is(err, errTooLarge) {
		return nil, err
	}
	return s, errors.Join(append(errs, err)...)
}

// pick filters, deals and orders the scenarios. Each counts with the tags of its composite steps, as far as a catalog has those.
func (s *Selection) pick(c *catalog.Catalog) error {
	keep, err := s.Filter.compile()
	if err != nil {
		return err
	}
	tagged := s.withTags(c)
	s.Scenarios = nil
	s.Elsewhere = 0
	s.otherShards = nil
	for _, scenario := range s.named {
		if keep(tagged(scenario.Plan)) {
			s.Scenarios = append(s.Scenarios, scenario)
		}
	}
	if len(s.Scenarios) > MaxScenarios {
		return errTooLarge
	}
	if err := s.takeShard(); err != nil {
		return err
	}
	return arrange(s.Scenarios, s.Filter.Order)
}

// Borrow adds a scenario of another selection, without the rest of its file.
func (s *Selection) Borrow(from *Selection, scenario *gherkin.Scenario) {
	s.Scenarios = append(s.Scenarios, scenario)
	for _, step := range scenario.Plan.GetSteps() {
		if team := from.Assignments()[step.GetText()]; team != "" {
			s.Assignments()[step.GetText()] = team
		}
	}
}
