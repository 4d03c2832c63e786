package diagnose

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// maxMessage keeps a failure small. The scenario has all of it.
const maxMessage = 1000

// Explain returns why a scenario did not pass, or nil if it did or has not run.
func Explain(s *recordv1.Scenario, received []*recordv1.ComponentSpan) *apiv1.Failure {
	t := newTree(s, received)
	position := failedStep(t.attempt)
	if position < 0 {
		return nil
	}
	step := t.attempt.GetSteps()[position]
	p := s.GetPlan()
	f := &apiv1.Failure{
		Status:  step.GetStatus(),
		Step:    text.Clip(view.FullTitle(step.GetStep()), maxMessage),
		Team:    plan.Owner(step.GetStep()).GetTeam(),
		Message: brief(view.Explanation(step)),
		Ordinal: p.GetOrdinal(), Place: plan.Place(p), Scenario: view.PlanTitle(p), Quarantined: verdict.OfScenario(s) == verdict.Excused, Teams: plan.Teams(p.GetSteps()),
		Element: step.GetStep().GetElement(), Held: s.GetHold() != nil,
	}
	g := newGist(t.attempt)
	cause := ownCause(step, g)
	if culprit, sure := t.culprit(position); culprit != nil && culprit.component && view.LastTry(step).GetResult() != nil {
		f.Service = culprit.service
		f.Operation = culprit.GetName()
		f.ServiceError = brief(culprit.GetError())
		// One fault in a component is one cause, whichever step meets it.
		if sure && culprit.GetError() != "" {
			cause = nil
		}
		cause = append(cause, culprit.service, g.of(culprit.GetName()), g.of(culprit.GetError()))
	}
	f.Cause = text.Hash(fmt.Sprintf("%d %q", f.GetStatus(), cause))[:24]
	return f
}

func brief(message string) string { return text.ClipMiddle(WithoutTraceback(message), maxMessage) }

// ownCause returns what a step alone tells of its cause.
func ownCause(step *recordv1.StepRecord, g gist) []string {
	owner := plan.Owner(step.GetStep())
	result := view.LastTry(step).GetResult()
	switch step.GetStatus() {
	case recordv1.Status_STATUS_CANCELLED:
		return nil
	case recordv1.Status_STATUS_OFFLINE:
		return []string{owner.GetTeam()}
	case recordv1.Status_STATUS_STATE_LOST, recordv1.Status_STATUS_OUTCOME_UNKNOWN:
		// A group shows one message, which tells a person what to check by hand.
		return []string{owner.GetTeam(), g.of(view.Explanation(step))}
	case recordv1.Status_STATUS_UNDEFINED:
		return []string{g.of(strings.TrimPrefix(step.GetStep().GetText(), step.GetStep().GetWait().GetText()))}
	case recordv1.Status_STATUS_AMBIGUOUS:
		var rivals []string
		for _, b := range step.GetStep().GetBindings() {
			rivals = append(rivals, b.GetTeam(), b.GetPattern())
		}
		return rivals
	}
	// The line of code tells apart two assertions of one handler that fail with the same message.
	place, _, _ := strings.Cut(result.GetStack(), "\n")
	cause := []string{owner.GetTeam(), owner.GetPattern(), place, g.of(cmp.Or(result.GetMessage(), step.GetMessage()))}
	if call := view.Last(result.GetEvidence().GetCalls()); CallFailed(call) {
		cause = append(cause, g.call(call), g.of(call.GetError()), g.of(string(call.GetResponse().GetBody())))
	}
	return cause
}

// CallFailed says whether a call got no answer, or a refusal.
func CallFailed(call *stepv1.Call) bool { return call.GetError() != "" || call.GetStatus() >= 400 }

// Answer says in a few words what came of a call.
func Answer(call *stepv1.Call) string {
	if call.GetError() != "" || call.GetRpcStatus() != "" {
		return cmp.Or(call.GetError(), call.GetRpcStatus())
	}
	return fmt.Sprint(call.GetStatus())
}

// call writes what was asked and how that went, in the same way each time.
func (g gist) call(call *stepv1.Call) string {
	path := call.GetUrl()
	answer := Answer(call)
	if u, err := url.Parse(path); err == nil {
		path = u.Path
	}
	if call.GetError() != "" {
		answer = cmp.Or(call.GetRpcStatus(), "no answer")
	}
	return fmt.Sprintf("%s %s: %s", call.GetMethod(), g.of(path), answer)
}

// maxExamples bounds the failures that a group lists.
const maxExamples = 100

// Sorts holds the orders of groups. The first is the default.
var Sorts = []string{"count", "message", "step", "team"}

// Group puts the failures with one cause together, and sorts the groups.
func Group(failures []*apiv1.Failure, by string) []*apiv1.ErrorGroup {
	var groups []*apiv1.ErrorGroup
	byCause := map[string]*apiv1.ErrorGroup{}
	for _, f := range failures {
		g := byCause[f.GetCause()]
		if g == nil {
			g = &apiv1.ErrorGroup{}
			byCause[f.GetCause()] = g
			groups = append(groups, g)
		}
		g.Count++
		if len(g.GetFailures()) < maxExamples {
			g.Failures = append(g.Failures, f)
		}
		if f.GetTeam() != "" && !slices.Contains(g.GetTeams(), f.GetTeam()) {
			g.Teams = append(g.Teams, f.GetTeam())
			slices.Sort(g.GetTeams())
		}
	}
	key := func(g *apiv1.ErrorGroup) string {
		first := g.GetFailures()[0]
		switch by {
		case "message":
			return strings.ToLower(Headline(first))
		case "step":
			_, withoutKeyword, _ := strings.Cut(first.GetStep(), " ")
			return strings.ToLower(withoutKeyword)
		case "team":
			return strings.ToLower(strings.Join(g.GetTeams(), " "))
		}
		return ""
	}
	slices.SortStableFunc(groups, func(a, b *apiv1.ErrorGroup) int {
		return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(b.GetCount(), a.GetCount()))
	})
	return groups
}

// Headline gives a failure's most telling words, on one line.
func Headline(f *apiv1.Failure) string {
	message := cmp.Or(f.GetServiceError(), f.GetMessage())
	// An assertion of testify starts with where it is.
	if _, rest, found := strings.Cut(message, "\tError:"); found {
		message = rest
	}
	return strings.Join(strings.Fields(message), " ")
}
