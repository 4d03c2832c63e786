package results

import (
	"context"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Failures says, in order, why each of a run's scenarios has not passed. The store keeps the causes for later runs to go by.
func (r *Reader) Failures(ctx context.Context, run int64) ([]*apiv1.Failure, error) {
	stored, err := r.Causes.OfRun(ctx, run, explain)
	if err != nil {
		return nil, err
	}
	return convert.Failures(stored)
}

// HeldFailures says why each of a run's held scenarios has failed. Those causes are not stored, as the scenarios may yet pass.
func (r *Reader) HeldFailures(ctx context.Context, run int64) ([]*apiv1.Failure, error) {
	held, err := r.Journal.Held(ctx, run, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var failures []*apiv1.Failure
	for _, summary := range held {
		traced, err := r.Traced(ctx, run, summary.Ordinal)
		if err != nil {
			return nil, err
		}
		if failure := diagnose.Explain(traced.Scenario, traced.Spans); failure.GetHeld() {
			failures = append(failures, failure)
		}
	}
	return failures, nil
}

func explain(s *recordv1.Scenario, spans []*recordv1.ComponentSpan) (cause string, data []byte, err error) {
	failure := diagnose.Explain(s, spans)
	data, err = proto.Marshal(failure)
	return failure.GetCause(), data, err
}

// Recovered returns the failures of the run before, which a run no longer has.
func (r *Reader) Recovered(ctx context.Context, run *recordv1.Run) ([]*apiv1.Failure, error) {
	stored, err := r.Causes.Recovered(ctx, run)
	if err != nil {
		return nil, err
	}
	return convert.Failures(stored)
}

// ExplainAgain is for a span that has come after its run finished, and may have changed a stored cause.
func (r *Reader) ExplainAgain(id int64) {
	run, err := r.Runs.Get(context.Background(), id)
	if err != nil || run.GetFinished() == nil {
		return
	}
	// Whoever reads the failures next explains them, if this cannot.
	_, _ = r.Failures(context.Background(), id)
}

// Groups groups a run's failures by their causes.
func (r *Reader) Groups(ctx context.Context, run *recordv1.Run) ([]*apiv1.ErrorGroup, error) {
	failures, err := r.Failures(ctx, run.GetId())
	if err != nil {
		return nil, err
	}
	groups := diagnose.Group(failures, "")
	if err := r.MarkSeen(ctx, run, groups); err != nil {
		return nil, err
	}
	return groups, nil
}

// MarkSeen gives each group the latest earlier run of the project that had its cause.
func (r *Reader) MarkSeen(ctx context.Context, run *recordv1.Run, groups []*apiv1.ErrorGroup) error {
	for _, group := range groups {
		seen, err := r.Causes.Seen(ctx, run.GetProject(), group.GetFailures()[0].GetCause(), run.GetId())
		if err != nil {
			return err
		}
		group.SeenInRun = seen
	}
	return nil
}

// SinceLastPass returns the earlier run in which a scenario that has failed last passed, or 0, and what has changed since.
// shows says whether the reader may see a scenario with some teams.
func (r *Reader) SinceLastPass(ctx context.Context, run *recordv1.Run, scenario diagnose.Traced, shows func(teams []string) bool) (int64, []string, error) {
	key := scenario.GetPlan().GetKey()
	if key == "" {
		return 0, nil, nil
	}
	last, err := r.History(run.GetEnvironment(), run.GetProject()).LastPass(ctx, key, run.GetId())
	if err != nil || last == nil || !shows(last.Teams) {
		return 0, nil, err
	}
	passed, err := r.Traced(ctx, last.Run, last.Ordinal)
	if err != nil {
		return 0, nil, err
	}
	return last.Run, diagnose.Differences(scenario, passed), nil
}
