package extract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// project is all of a project's files, before the change or after it.
type project struct {
	*selection.Selection
	catalog *catalog.Catalog
	planner *plan.Planner
}

// read refuses a fault in the file with the lines, or in a .steps file. Any other file with a fault runs nothing, before or after.
func read(teams *catalog.Catalog, files []selection.File, r Request) (*project, error) {
	all, err := selection.Select(files, selection.Filter{Mappings: r.Mappings})
	if err != nil {
		return nil, err
	}
	for _, fault := range all.Faults {
		if fault.URI == r.From || composite.IsFile(fault.URI) {
			return nil, fmt.Errorf("there is a fault in %w", fault)
		}
	}
	c := teams.WithProject(all.Composites)
	return &project{Selection: all, catalog: c, planner: plan.New(c)}, nil
}

func (p *project) definitions() []*catalog.Entry {
	return slices.DeleteFunc(p.catalog.Entries(), func(e *catalog.Entry) bool { return e.Team() != catalog.Project })
}

func (p *project) definitionAt(uri string, line uint32) *catalog.Entry {
	for _, e := range p.definitions() {
		if e.Composite.URI == uri && e.Composite.Line == line {
			return e
		}
	}
	return nil
}

// expanded is a scenario, or a composite step by itself, as it would run.
type expanded struct {
	*recordv1.Plan
	faults []plan.Fault
}

func (p *project) expand(scenario int) expanded {
	s := p.Scenarios[scenario].Plan
	return expanded{s, p.planner.Expand(s)}
}

func (p *project) try(e *catalog.Entry) expanded {
	s, faults := p.planner.Try(e)
	return expanded{s, faults}
}

// prove compares every scenario, and every composite step, which no scenario may use yet.
func prove(before, after *project, into string) error {
	was := before.definitions()
	// The new one is the last of its file.
	is := after.definitions()
	added := len(is) - 1
	for i, e := range slices.Backward(is) {
		if e.Composite.URI == into {
			added = i
			break
		}
	}
	if is[added].Err != nil {
		return fmt.Errorf("the sentence cannot be a heading: %w", is[added].Err)
	}
	is = slices.Delete(is, added, added+1)
	if len(is) != len(was) || len(after.Scenarios) != len(before.Scenarios) {
		return errors.New("the project would have other scenarios than it has now. Choose another sentence")
	}
	for i := range before.Scenarios {
		if err := compare(before.expand(i), after.expand(i)); err != nil {
			return err
		}
	}
	for i := range was {
		if err := compare(before.try(was[i]), after.try(is[i])); err != nil {
			return err
		}
	}
	return nil
}

func compare(before, after expanded) error {
	for i, was := range before.GetSteps() {
		if i == len(after.GetSteps()) {
			break
		}
		change := difference(was, after.GetSteps()[i], after.faults)
		if change == "" && !slices.Equal(readAt(before.Plan, i), readAt(after.Plan, i)) {
			change = "a ${session.…} in the sentence is read before the first of the lines, and those may change it. Leave it out of the sentence"
		}
		if change != "" {
			return fmt.Errorf("that would change the step %q at %s: %s", was.GetText(), placeOf(before, was), change)
		}
	}
	if len(before.GetSteps()) != len(after.GetSteps()) || !slices.Equal(before.GetTags(), after.GetTags()) {
		return fmt.Errorf("that would change the steps or the tags of %s. Choose another sentence", plan.Place(before.Plan))
	}
	return nil
}

func placeOf(in expanded, step *recordv1.Step) string {
	if step.GetInner() != nil {
		return registry.Place(step.GetInner().GetLocation())
	}
	return plan.StepPlace(in.Plan, step)
}

// difference says how a step would change, or is empty.
func difference(was, is *recordv1.Step, faults []plan.Fault) string {
	switch {
	case !slices.Equal(owners(was), owners(is)):
		return otherOwner(was, is, faults)
	case !slices.Equal(waits(was), waits(is)):
		return "it would not wait as it does now. Choose a sentence that does not start with a wait"
	case was.GetKeywordType() != is.GetKeywordType():
		return "it would count as another of Given, When and Then. Start it with one of those"
	case !slices.Equal(data(was), data(is)):
		return `its team would get other values. Put each value of the sentence in "quotes", or leave out those that need not vary`
	}
	return ""
}

func otherOwner(was, is *recordv1.Step, faults []plan.Fault) string {
	switch {
	case len(is.GetBindings()) > 1:
		var rivals []string
		for _, b := range is.GetBindings() {
			rivals = append(rivals, fmt.Sprintf("%q of %s", b.GetPattern(), b.GetTeam()))
		}
		return fmt.Sprintf("%q would be ambiguous between %s. Choose another sentence", is.GetText(), strings.Join(rivals, " and "))
	case faultOf(is, faults) != nil:
		return fmt.Sprintf("it could not run (%v)", faultOf(is, faults))
	case was.GetBindings() == nil:
		return "it is undefined now, and would run these lines. Choose another sentence, or take that step out for now"
	case is.GetBindings() != nil:
		return fmt.Sprintf("%q of %s would run in its place. Choose another sentence", plan.Owner(is).GetPattern(), plan.Owner(is).GetTeam())
	case was.GetWait() != nil && is.GetWait() == nil && is.GetInner() != nil:
		return "the time of a wait cannot be a parameter. Leave that line out"
	case is.GetInner() != nil:
		return "it would have no owner, as a parameter can stand only for a value, and not for words of a team's step. Leave that line out"
	}
	return fmt.Sprintf("%q would have no owner. Choose another sentence", is.GetText())
}

func owners(step *recordv1.Step) []string {
	var all []string
	for _, b := range step.GetBindings() {
		all = append(all, b.GetTeam()+" "+b.GetDefinitionId())
	}
	return all
}

func waits(step *recordv1.Step) []string {
	all := []string{plan.Within(step).GetText()}
	for _, w := range plan.Waits(step) {
		all = append(all, w.GetText())
	}
	return all
}

// data returns all that a step's owner gets. Of a step that has no single owner, it takes the whole text.
func data(step *recordv1.Step) []string {
	texts := []string{step.GetText()}
	if plan.Owner(step) != nil {
		texts = reference.Arguments(step)
	}
	if doc := step.GetDocString(); doc != nil {
		texts = append(texts, "doc string", doc.GetMediaType(), doc.GetContent())
	}
	for _, row := range step.GetTable().GetRows() {
		texts = append(texts, "row")
		texts = append(texts, row.GetCells()...)
	}
	all := []string{step.GetLanguage()}
	for _, text := range texts {
		// The same text can be escaped in more than one way.
		punched, references := reference.Punch(text, step.GetFresh())
		all = append(all, punched, reference.Unpinned(fmt.Sprint(references)))
	}
	return all
}

// readAt returns, for each session reference of a step, the position of the step before which it is read.
func readAt(p *recordv1.Plan, position int) []int {
	step := p.GetSteps()[position]
	var positions []int
	for _, r := range reference.In(step) {
		if !r.InSession() {
			continue
		}
		at := position
		for r.Depth() > 0 && r.Depth() <= len(step.GetParents()) && !p.GetSteps()[at].GetParents()[r.Depth()-1].GetFirst() {
			at--
		}
		positions = append(positions, at)
	}
	return positions
}
