package diagnose

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Traced is a scenario with the spans that components have sent for it.
type Traced struct {
	*recordv1.Scenario
	Spans []*recordv1.ComponentSpan
}

// Diagnose returns all that a scenario itself tells.
func Diagnose(s Traced) *apiv1.Diagnosis {
	attempt := view.Last(s.GetAttempts())
	d := &apiv1.Diagnosis{Scenario: s.Scenario, TraceId: hex.EncodeToString(attempt.GetTraceId()), Spans: Waterfall(s.Scenario, s.Spans)}
	if view.Continued(s.Scenario) {
		d.EarlierTraces = newTree(s.Scenario, s.Spans).earlierTraces()
	}
	if position := failedStep(attempt); position >= 0 {
		d.Failure = Explain(s.Scenario, s.Spans)
		d.Step = uint32(position)
		d.Origins = Origins(attempt, position)
	}
	return d
}

// Origins says which earlier step wrote each session value that a step read.
func Origins(attempt *recordv1.Attempt, position int) (origins []*apiv1.Origin) {
	steps := attempt.GetSteps()
	for _, key := range view.LastTry(steps[position]).GetResult().GetReads() {
		origin := &apiv1.Origin{Key: key}
		for _, step := range steps[:position] {
			value, changed := view.LastTry(step).GetResult().GetChanges()[key]
			// Of a step with "within", only a try that passes changes the session.
			if changed && (plan.Within(step.GetStep()) == nil || step.GetStatus() == recordv1.Status_STATUS_PASSED) {
				origin.Value = value.GetJson()
				origin.Secret = value.GetSecret()
				origin.Step = view.FullTitle(step.GetStep())
				origin.Team = plan.Owner(step.GetStep()).GetTeam()
				origin.Line = step.GetStep().GetLine()
			}
		}
		origins = append(origins, origin)
	}
	return origins
}

// Versions returns those of the components that a scenario met, by team or service.
func Versions(s Traced) map[string]string {
	versions := map[string]string{}
	for _, span := range s.Spans {
		if span.GetVersion() != "" {
			versions[span.GetService()] = span.GetVersion()
		}
	}
	for _, step := range view.Last(s.GetAttempts()).GetSteps() {
		if version := view.LastTry(step).GetSent().GetVersion(); version != "" {
			versions[plan.Owner(step.GetStep()).GetTeam()] = version
		}
	}
	return versions
}

// Differences says what has changed since a scenario passed, up to the step that now fails: versions, steps, calls and durations.
func Differences(now, then Traced) (all []string) {
	versions := Versions(now)
	before := Versions(then)
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if before[name] != "" && before[name] != versions[name] {
			all = append(all, fmt.Sprintf("%s is at version %s, and was at %s", name, versions[name], before[name]))
		}
	}
	attempt := view.Last(now.GetAttempts())
	passed := view.Last(then.GetAttempts())
	ours := newGist(attempt)
	theirs := newGist(passed)
	earlier := slices.Clone(passed.GetSteps())
	for _, step := range attempt.GetSteps()[:failedStep(attempt)+1] {
		title := view.FullTitle(step.GetStep())
		i := slices.IndexFunc(earlier, func(other *recordv1.StepRecord) bool { return view.FullTitle(other.GetStep()) == title })
		if i < 0 {
			all = append(all, fmt.Sprintf("%q is new or reworded", title))
			continue
		}
		for _, change := range slices.Concat(changedStep(step, earlier[i]), changedCalls(calls(ours, step), calls(theirs, earlier[i]))) {
			all = append(all, fmt.Sprintf("%q %s", title, change))
		}
		earlier = slices.Delete(earlier, i, i+1)
	}
	return all
}

// A duration has changed if it is this many times the other, and the difference can be felt.
const (
	slowerBy   = 2
	noticeable = 100 * time.Millisecond
)

func changedStep(now, then *recordv1.StepRecord) (changes []string) {
	if !proto.Equal(now.GetStep().GetTable(), then.GetStep().GetTable()) || !proto.Equal(now.GetStep().GetDocString(), then.GetStep().GetDocString()) {
		changes = append(changes, "has another table or doc string")
	}
	owner := plan.Owner(now.GetStep()).GetTeam()
	was := plan.Owner(then.GetStep()).GetTeam()
	if owner != was && owner != "" {
		changes = append(changes, fmt.Sprintf("belongs to team %s, and belonged to %s", owner, was))
	}
	took := view.Busy(now)
	before := view.Busy(then)
	if view.LastTry(now) != nil && max(took, before) > slowerBy*min(took, before) && (took-before).Abs() > noticeable {
		changes = append(changes, fmt.Sprintf("took %s, against %s", duration.Format(took), duration.Format(before)))
	}
	return changes
}

func calls(g gist, step *recordv1.StepRecord) (all []string) {
	for _, call := range view.LastTry(step).GetResult().GetEvidence().GetCalls() {
		all = append(all, g.call(call))
	}
	return all
}

func changedCalls(now, then []string) (changes []string) {
	var added []string
	for _, call := range now {
		if i := slices.Index(then, call); i >= 0 {
			then = slices.Delete(then, i, i+1)
		} else {
			added = append(added, call)
		}
	}
	for _, call := range slices.Compact(added) {
		request, answer, _ := strings.Cut(call, ": ")
		if i := slices.IndexFunc(then, func(other string) bool { return strings.HasPrefix(other, request+": ") }); i >= 0 {
			changes = append(changes, fmt.Sprintf("gets %s from %s, and got %s", answer, request, then[i][len(request)+2:]))
			then = slices.Delete(then, i, i+1)
		} else {
			changes = append(changes, "makes a call that it did not: "+call)
		}
	}
	for _, call := range slices.Compact(then) {
		changes = append(changes, "no longer makes the call "+call)
	}
	return changes
}
