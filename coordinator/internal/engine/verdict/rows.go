package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// OfRow judges the row of test data that a role has had, in a scenario that has ended. It is used once a step has put it in the session.
// The doubt is why nobody knows what state it has been left in, or empty. No later attempt clears the doubt of an earlier one.
func OfRow(s *recordv1.Scenario, role string) (used bool, doubt string) {
	for i, attempt := range s.GetAttempts() {
		used = used || handsOver(attempt, role)
		if !used {
			continue
		}
		doubt = leftInDoubt(attempt)
		if doubt == "" {
			continue
		}
		if len(s.GetAttempts()) > 1 {
			return true, fmt.Sprintf("in attempt %d, %s", i+1, doubt)
		}
		return true, doubt
	}
	return used, ""
}

func handsOver(attempt *recordv1.Attempt, role string) bool {
	steps := slices.Clone(attempt.GetSteps())
	for _, hold := range attempt.GetHolds() {
		steps = append(steps, hold.GetFailed())
		steps = append(steps, hold.GetOthers()...)
	}
	return slices.ContainsFunc(steps, func(step *recordv1.StepRecord) bool { return step.GetLent().GetRole() == role })
}

// leftInDoubt leaves out the unknown outcomes that a person has checked and continued.
func leftInDoubt(attempt *recordv1.Attempt) string {
	for _, step := range attempt.GetSteps() {
		switch {
		case step.GetStatus() == recordv1.Status_STATUS_OUTCOME_UNKNOWN:
			return fmt.Sprintf("the outcome of %s is unknown", nameOf(step))
		case view.Last(step.GetTries()).GetResult().GetAbandoned():
			return fmt.Sprintf("the outcome of %s is unknown, as its handler had not returned in time", nameOf(step))
		case plan.IsCleanUp(step.GetStep()) && !view.Acceptable(step.GetStatus()):
			said, _, _ := strings.Cut(view.Explanation(step), "\n")
			return strings.TrimSuffix(fmt.Sprintf("%s did not pass (%s): %.300s", nameOf(step), view.StatusName(step.GetStatus()), said), ": ")
		}
	}
	for _, note := range attempt.GetNotes() {
		if strings.HasPrefix(note, plan.CleanUpGone) {
			return note
		}
	}
	return ""
}

func nameOf(step *recordv1.StepRecord) string {
	if plan.IsCleanUp(step.GetStep()) {
		return "the clean-up of team " + plan.Owner(step.GetStep()).GetTeam()
	}
	return fmt.Sprintf(`"%.300s"`, view.FullTitle(step.GetStep()))
}
