package owners

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// recentScenarios is how far back pass rates and times look.
const recentScenarios = 5000

type results struct {
	executions, passed uint32
	time               time.Duration
}

func (r *results) plus(other *results) *results {
	if r == nil || other == nil {
		return cmp.Or(r, other)
	}
	return &results{r.executions + other.executions, r.passed + other.passed, r.time + other.time}
}

func (r *results) summary() *catalogv1.Results {
	if r == nil {
		return nil
	}
	return &catalogv1.Results{Executions: r.executions, Passed: r.passed, MeanTime: durationpb.New(r.time / time.Duration(r.executions))}
}

func (u *usage) readHistory(ctx context.Context, history History) error {
	for scenario, err := range history.Recent(ctx, recentScenarios) {
		if err != nil {
			return err
		}
		for _, attempt := range scenario.GetAttempts() {
			u.readAttempt(attempt)
		}
	}
	return nil
}

// readAttempt also finds the links that no team has declared, from what its steps really read and set.
func (u *usage) readAttempt(attempt *recordv1.Attempt) {
	writers := map[string]*recordv1.Binding{}
	for _, step := range attempt.GetSteps() {
		owner := plan.Owner(step.GetStep())
		try := view.Last(step.GetTries())
		e := u.catalog.Entry(owner)
		if try == nil || e == nil && !plan.IsHook(step.GetStep()) {
			continue
		}
		if s := step.GetStatus(); e != nil && s != recordv1.Status_STATUS_SKIPPED && s != recordv1.Status_STATUS_CANCELLED {
			one := &results{executions: 1, time: try.GetEnded().AsTime().Sub(try.GetStarted().AsTime())}
			if s == recordv1.Status_STATUS_PASSED {
				one.passed = 1
			}
			u.results[e] = u.results[e].plus(one)
		}
		for _, key := range try.GetResult().GetReads() {
			if writer := writers[key]; writer != nil {
				u.links[link{owner.GetTeam(), writer.GetTeam(), u.keys.Declared(key), u.catalog.Entry(writer)}] = true
			}
		}
		for key := range try.GetResult().GetChanges() {
			writers[key] = owner
		}
	}
}

// passing counts a scenario's steps that passed the last time it ran, up to the first that did not or has been changed.
func passing(written *recordv1.Plan, latest *recordv1.Scenario) uint32 {
	ran := view.Written(view.Last(latest.GetAttempts()).GetSteps())
	now := view.Written(view.Planned(written))
	passedAs := func(then, now *view.Node) bool {
		return then.GetStatus() == recordv1.Status_STATUS_PASSED && then.GetStep().GetText() == now.GetStep().GetText()
	}
	n := 0
	for n < min(len(ran), len(now)) && slices.EqualFunc(ran[n].Leaves(), now[n].Leaves(), passedAs) {
		n++
	}
	return uint32(n)
}
