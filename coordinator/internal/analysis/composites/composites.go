// Package composites says what composite steps are made of, for those who look at them and run nothing. It does no I/O.
package composites

import (
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Scope is the steps that one project can use: those of the teams, and its own. It is for one goroutine at a time.
type Scope struct {
	Catalog *catalog.Catalog
	Planner *plan.Planner
	// Entries holds the composite steps whose headings compile.
	Entries []*catalog.Entry

	sources map[place]Source
	trials  map[*catalog.Entry]*Trial
	keys    func() map[string]bool
}

type place struct {
	team, file string
	line       uint32
}

// Source is a step as a composite step has it.
type Source struct {
	Entry *catalog.Entry
	Step  *composite.Step
}

// New returns the scope of a catalog, which has the project's composite steps.
func New(c *catalog.Catalog) *Scope {
	s := &Scope{Catalog: c, Planner: plan.New(c), sources: map[place]Source{}, trials: map[*catalog.Entry]*Trial{}}
	s.keys = sync.OnceValue(func() map[string]bool { return providedKeys(c) })
	s.Entries = slices.DeleteFunc(c.Entries(), func(e *catalog.Entry) bool { return e.Composite == nil || e.Err != nil })
	// Of a team's manifests the newest comes first, and must win.
	for _, e := range slices.Backward(s.Entries) {
		for _, step := range e.Composite.Steps {
			s.sources[place{e.Team(), e.Composite.URI, step.GetLine()}] = Source{e, step}
		}
	}
	return s
}

// Source returns where a step is written, if that is in a composite step.
func (s *Scope) Source(step *recordv1.Step) (Source, bool) {
	inner := step.GetInner()
	team := inner.GetPublisher()
	if team == "" {
		team = catalog.Project
	}
	source, found := s.sources[place{team, inner.GetLocation().GetFile(), inner.GetLocation().GetLine()}]
	return source, found
}

// Text returns a step as its author wrote it, with each <name> and not its value.
func (s *Scope) Text(step *recordv1.Step) string {
	if source, found := s.Source(step); found {
		return source.Step.GetText()
	}
	return step.GetText()
}

// Debtor returns the team that a step's bracket chooses or that a comment assigns it to, if any. assignments has the comments of feature files.
func (s *Scope) Debtor(step *recordv1.Step, assignments map[string]string) string {
	if step.GetChosenTeam() != "" {
		return step.GetChosenTeam()
	}
	if source, inner := s.Source(step); inner && source.Step.OwedBy != "" {
		return source.Step.OwedBy
	}
	return assignments[s.Text(step)]
}

// Expansion is a scenario whose steps are bound and expanded.
type Expansion struct {
	Plan *recordv1.Plan
	// Faults holds why some of its steps cannot run.
	Faults map[*recordv1.Step]error
}

func newExpansion(p *recordv1.Plan, faults []plan.Fault) Expansion {
	x := Expansion{Plan: p, Faults: map[*recordv1.Step]error{}}
	for _, fault := range faults {
		x.Faults[fault.Step] = fault.Err
	}
	return x
}

// Expand leaves the scenario as it is.
func (s *Scope) Expand(scenario *recordv1.Plan) Expansion {
	p := plan.Sketch(scenario)
	return newExpansion(p, s.Planner.Expand(p))
}

// Steps returns those of an expanded plan, and before the first step of each composite step the one that uses it.
func Steps(p *recordv1.Plan) []*recordv1.Step {
	var steps []*recordv1.Step
	for _, step := range p.GetSteps() {
		for depth, parent := range step.GetParents() {
			if parent.GetFirst() {
				steps = append(steps, Use(step, depth))
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// Use returns the step of one of a step's parents, with the parents above that.
func Use(step *recordv1.Step, depth int) *recordv1.Step {
	use := proto.CloneOf(step.GetParents()[depth].GetStep())
	use.Parents = step.GetParents()[:depth]
	return use
}

// Claimants returns the patterns that match a step which a fault has left with no binding.
func (s *Scope) Claimants(step *recordv1.Step) []*catalog.Entry {
	again := proto.CloneOf(step)
	if s.Planner.Bind(again) != nil {
		return nil
	}
	var entries []*catalog.Entry
	for _, b := range again.GetBindings() {
		entries = append(entries, s.Catalog.Entry(b))
	}
	return entries
}

// Refused returns the composite step that such a step was to use, or nil.
func (s *Scope) Refused(step *recordv1.Step) *catalog.Entry {
	if entries := s.Claimants(step); len(entries) == 1 && entries[0].Composite != nil {
		return entries[0]
	}
	return nil
}
