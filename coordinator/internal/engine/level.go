package engine

import (
	"errors"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Level goes up with each release that adds a kind of fact, a kind of wait or a status.
const Level = 2

// ErrNewer says that a scenario has something which only an engine of a higher level knows.
var ErrNewer = errors.New("a newer Stepmesh has worked on the scenario, and only such a one can read it or go on with it")

func knownFact(fact *recordv1.Fact) bool {
	switch f := fact.GetKind().(type) {
	case nil:
		return false
	case *recordv1.Fact_Replanned:
		return knownSteps(f.Replanned.GetSteps())
	case *recordv1.Fact_Continued:
		return knownSteps(f.Continued.GetSteps())
	case *recordv1.Fact_StepEnded:
		return knownStatus(f.StepEnded.GetStatus())
	case *recordv1.Fact_AttemptEnded:
		return knownStatus(f.AttemptEnded.GetStatus())
	}
	return true
}

func knownSteps(steps []*recordv1.Step) bool {
	return !slices.ContainsFunc(steps, func(step *recordv1.Step) bool {
		return slices.ContainsFunc(plan.Waits(step), func(w *recordv1.Wait) bool { return w.GetKind() == nil })
	})
}

func knownStatus(status recordv1.Status) bool {
	_, known := recordv1.Status_name[int32(status)]
	return known
}
