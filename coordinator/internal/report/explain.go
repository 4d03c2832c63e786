package report

import (
	"cmp"
	"fmt"
	"slices"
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
		return fmt.Sprintf("ambiguous step %q\n%sIt is sent to none of them. %s", sentence, Owners(step.GetBindings()), ambiguityAdvice(step))
	}
	lines := append([]string{fmt.Sprintf("undefined step %q", sentence)}, step.GetAdvice().GetHints()...)
	if nearest := step.GetAdvice().GetNearest(); nearest != nil {
		lines = append(lines, "The nearest patterns:", strings.TrimSuffix(Owners(nearest), "\n"))
	}
	return strings.Join(lines, "\n")
}

// ambiguityAdvice does not ask for new words where the rivals have one pattern, as those of a shared library do.
func ambiguityAdvice(step *recordv1.Step) string {
	const reword = "Reword one pattern, or limit the run with --only-teams."
	choice := plan.ChoiceAdvice(step)
	// The scenario's author does not write the sentence that a step is handed on as.
	if choice == "" || step.GetDelegate() != "" {
		return reword
	}
	rivals := step.GetBindings()
	if slices.ContainsFunc(rivals, func(b *recordv1.Binding) bool { return b.GetPattern() != rivals[0].GetPattern() }) {
		return reword + "\n" + choice
	}
	return choice
}

// InnerPlace gives both places of a step that has gone wrong in a composite step. It is empty for any other, and if [Explain] has them.
func InnerPlace(p *recordv1.Plan, step *recordv1.StepRecord) string {
	if step.GetStep().GetInner() == nil || step.GetEnded() == nil || view.Acceptable(step.GetStatus()) || unowned(step) {
		return ""
	}
	return plan.StepPlace(p, step.GetStep())
}

func unowned(step *recordv1.StepRecord) bool {
	return step.GetStatus() == recordv1.Status_STATUS_UNDEFINED || step.GetStatus() == recordv1.Status_STATUS_AMBIGUOUS
}

// SentAs gives the text that a step's owner got, where that is not as written.
func SentAs(n *view.Node) string {
	if n.Inner != nil {
		return n.GetStep().GetDelegate()
	}
	return view.LastTry(n.StepRecord).GetSent().GetText()
}

// valuesLog gives the fresh values of a step, or the row that it has lent, as a line of its log. It may be empty.
func valuesLog(n *view.Node) string {
	if n.GetLent() != nil {
		return view.LentRow(n.GetLent())
	}
	if !n.GetStep().GetFresh() {
		return ""
	}
	return strings.TrimSpace(labelled("Sent as:", SentAs(n)) + "\n" + view.FreshValues(n.StepRecord))
}

// Explain says why a step ended as it did.
func Explain(p *recordv1.Plan, step *recordv1.StepRecord) string {
	if unowned(step) {
		return plan.StepPlace(p, step.GetStep()) + ": " + Unowned(step.GetStep())
	}
	text := view.Explanation(step)
	if e := step.GetStep().GetElement(); e != nil && text != "" && !view.Acceptable(step.GetStatus()) {
		return "at " + bpmn.Title(e) + ": " + text
	}
	return text
}

// headline is for formats that have no word for the kinds of failure, and no steps inside a step.
func headline(p *recordv1.Plan, n *view.Node) string {
	step := n.Decisive().StepRecord
	text := Explain(p, step)
	if step.GetStatus() > recordv1.Status_STATUS_FAILED {
		text = view.StatusName(step.GetStatus()) + ": " + text
	}
	if place := InnerPlace(p, step); place != "" {
		text += "\n" + list("in the step: "+view.StepTitle(step.GetStep()), labelled("team", team(step)), "at "+place)
	}
	return text
}

func result(step *recordv1.StepRecord) *stepv1.Result { return view.LastTry(step).GetResult() }

func team(step *recordv1.StepRecord) string { return plan.Owner(step.GetStep()).GetTeam() }

// Whereabouts gives the team's own lines that a failure came from.
func Whereabouts(step *recordv1.StepRecord) string {
	if stack := result(step).GetStack(); stack != "" {
		return stack
	}
	return registry.Place(plan.Owner(step.GetStep()).GetLocation())
}
