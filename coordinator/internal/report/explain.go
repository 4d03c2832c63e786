package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Owners lists patterns, each on an indented line with its team and its place.
func Owners(bindings []*recordv1.Binding) string {
	var rows [][]string
	for _, b := range bindings {
		rows = append(rows, []string{b.GetTeam(), b.GetPattern(), registry.Place(b.GetLocation())})
	}
	return indent(strings.Join(Columns(rows, "   "), "\n"), "  ")
}

// Unowned says why a step has no owner or several, and what to do.
func Unowned(step *recordv1.Step) string {
	if plan.Unfilled(step) {
		return "the test has no expected result\n" + plan.UnfilledAdvice
	}
	sentence := cmp.Or(step.GetDelegate(), step.GetText())
	if len(step.GetBindings()) > 1 {
		const advice = "It is sent to none of them. Reword one pattern, or limit the run with --only-teams."
		return fmt.Sprintf("ambiguous step %q\n%s%s", sentence, Owners(step.GetBindings()), advice)
	}
	lines := append([]string{fmt.Sprintf("undefined step %q", sentence)}, step.GetAdvice().GetHints()...)
	if nearest := step.GetAdvice().GetNearest(); nearest != nil {
		lines = append(lines, "The nearest patterns:", strings.TrimSuffix(Owners(nearest), "\n"))
	}
	return strings.Join(lines, "\n")
}

// Explain says why a step ended as it did.
func Explain(p *recordv1.Plan, step *recordv1.StepRecord) string {
	if s := step.GetStatus(); s == recordv1.Status_STATUS_UNDEFINED || s == recordv1.Status_STATUS_AMBIGUOUS {
		return plan.StepPlace(p, step.GetStep()) + ": " + Unowned(step.GetStep())
	}
	text := view.Explanation(step)
	if e := step.GetStep().GetElement(); e != nil && text != "" && !view.Acceptable(step.GetStatus()) {
		return "at " + bpmn.Title(e) + ": " + text
	}
	return text
}

// headline is for formats that have no word for the kinds of failure.
func headline(p *recordv1.Plan, step *recordv1.StepRecord) string {
	if step.GetStatus() <= recordv1.Status_STATUS_FAILED {
		return Explain(p, step)
	}
	return view.StatusName(step.GetStatus()) + ": " + Explain(p, step)
}

func result(step *recordv1.StepRecord) *stepv1.Result {
	return view.Last(step.GetTries()).GetResult()
}

func team(step *recordv1.StepRecord) string { return plan.Owner(step.GetStep()).GetTeam() }

// Whereabouts gives the team's own lines that a failure came from.
func Whereabouts(step *recordv1.StepRecord) string {
	if stack := result(step).GetStack(); stack != "" {
		return stack
	}
	return registry.Place(plan.Owner(step.GetStep()).GetLocation())
}
