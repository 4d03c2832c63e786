package view

import (
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// StatusName is what every view calls a status, such as "outcome unknown".
func StatusName(status recordv1.Status) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(status.String(), "STATUS_"), "_", " "))
}

var hookNames = map[stepv1.HookKind]string{
	stepv1.HookKind_HOOK_KIND_BEFORE_RUN: "Before-run hook", stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO: "Before hook",
	stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO: "After hook", stepv1.HookKind_HOOK_KIND_AFTER_RUN: "After-run hook",
}

// StepTitle is what every view calls a step or hook.
func StepTitle(step *recordv1.Step) string {
	name, isHook := hookNames[step.GetHook()]
	switch {
	case !isHook:
		return step.GetKeyword() + step.GetText()
	case step.GetText() != "":
		return name + ": " + step.GetText()
	}
	return name
}

// FullTitle names a step that is shown by itself. One in a composite step comes after the step that its scenario has.
func FullTitle(step *recordv1.Step) string {
	if step.GetParents() == nil {
		return StepTitle(step)
	}
	return StepTitle(plan.Written(step)) + " › " + StepTitle(step)
}

// PlanTitle is what every view calls a scenario, or a team's run-level hooks.
func PlanTitle(p *recordv1.Plan) string {
	switch {
	case p.GetStage() == recordv1.Stage_STAGE_SET_UP:
		return "Before the run: " + p.GetName()
	case p.GetStage() == recordv1.Stage_STAGE_TEAR_DOWN:
		return "After the run: " + p.GetName()
	case p.GetName() == "":
		return "(no name)"
	}
	return p.GetName()
}

// Explanation returns the coordinator's and the handler's words on how a step ended.
func Explanation(step *recordv1.StepRecord) string {
	said := LastTry(step).GetResult().GetMessage()
	if step.GetMessage() == "" || said == "" {
		return step.GetMessage() + said
	}
	return step.GetMessage() + ". Its last try said:\n" + said
}

// FreshValues says what each fresh value in a step's table or doc string stood for, one to a line.
func FreshValues(step *recordv1.StepRecord) string {
	var lines []string
	for _, v := range LastTry(step).GetSent().GetFreshValues() {
		lines = append(lines, v.GetReference()+" = "+v.GetValue())
	}
	return strings.Join(lines, "\n")
}
