package composites

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Trial is one use of a composite step, with each <name> as its value.
type Trial struct {
	Expansion
	// Own holds the steps that are written in it, bound.
	Own []*recordv1.Step
	// Refusal says why it cannot be expanded at all. Its plan then has its own steps.
	Refusal error
}

// Try returns the trial of a composite step, which nothing may change.
func (s *Scope) Try(e *catalog.Entry) *Trial {
	if s.trials[e] != nil {
		return s.trials[e]
	}
	t := &Trial{Expansion: newExpansion(s.Planner.Try(e))}
	s.trials[e] = t
	if first := t.Plan.GetSteps()[0]; first.GetInner() == nil {
		t.Refusal = t.Faults[first]
		s.bindOwn(e, t)
		return t
	}
	t.Own = slices.DeleteFunc(Steps(t.Plan), func(step *recordv1.Step) bool { return len(step.GetParents()) != 1 })
	return t
}

func (s *Scope) bindOwn(e *catalog.Entry, t *Trial) {
	use := composite.Use{}
	for _, name := range e.Composite.Names {
		use.Values = append(use.Values, "<"+name+">")
	}
	whole := t.Plan.GetSteps()[0]
	use.Table = whole.GetTable()
	use.DocString = whole.GetDocString()
	for _, written := range e.Composite.Steps {
		step, err := e.Composite.Fill(written, use)
		if e.Team() != catalog.Project {
			step.Inner.Publisher = e.Team()
		}
		if err == nil {
			err = s.Planner.Bind(step)
		}
		if err != nil {
			t.Faults[step] = err
		}
		t.Own = append(t.Own, step)
	}
	t.Plan.Steps = t.Own
}

// Culprit returns the composite step that has to be mended for a refused one to be expanded.
// All that lead into one cycle have the same culprit.
func (s *Scope) Culprit(e *catalog.Entry) *catalog.Entry {
	var way []*catalog.Entry
	for !slices.Contains(way, e) {
		way = append(way, e)
		e = s.firstRefusedIn(e)
		if e == nil {
			return way[len(way)-1]
		}
	}
	cycle := way[slices.Index(way, e):]
	return s.Entries[slices.IndexFunc(s.Entries, func(member *catalog.Entry) bool { return slices.Contains(cycle, member) })]
}

func (s *Scope) firstRefusedIn(e *catalog.Entry) *catalog.Entry {
	for _, step := range s.Try(e).Own {
		if inner := s.Catalog.Entry(plan.Owner(step)); inner != nil && inner.Composite != nil && s.Try(inner).Refusal != nil {
			return inner
		}
	}
	return nil
}
