package served

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// meters is a server's metrics. An instrument that cannot be made does nothing, so their errors are dropped.
type meters struct {
	ended           metric.Int64Counter
	steps, lateness metric.Float64Histogram
}

// Seconds is the options of a histogram of durations.
var Seconds = []metric.Float64HistogramOption{
	metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
}

func newMeters(scenarios *queue.Queue) *meters {
	meter := otel.Meter("stepmesh")
	m := &meters{}
	m.ended, _ = meter.Int64Counter("stepmesh.scenarios.ended")
	m.steps, _ = meter.Float64Histogram("stepmesh.step.duration", Seconds...)
	m.lateness, _ = meter.Float64Histogram("stepmesh.wait.lateness", Seconds...)
	_, _ = meter.Int64ObservableGauge("stepmesh.scenarios.open", metric.WithInt64Callback(func(ctx context.Context, o metric.Int64Observer) error {
		phases, err := scenarios.Phases(ctx)
		if err != nil {
			return err
		}
		for phase, n := range phases {
			name := strings.ToLower(strings.TrimPrefix(phase.String(), "PHASE_"))
			o.Observe(n, metric.WithAttributes(attribute.String("stepmesh.phase", name)))
		}
		return nil
	}))
	return m
}

// count takes in a scenario once it has ended.
func (m *meters) count(run *recordv1.Run, s *recordv1.Scenario) {
	ctx := context.Background()
	if s.GetPhase() != recordv1.Phase_PHASE_DONE || !m.ended.Enabled(ctx) {
		return
	}
	where := attribute.String("deployment.environment.name", run.GetEnvironment())
	status := func(s recordv1.Status) attribute.KeyValue {
		return attribute.String("stepmesh.status", view.StatusName(s))
	}
	m.ended.Add(ctx, 1, metric.WithAttributes(where, status(s.GetStatus())))
	for _, step := range view.Last(s.GetAttempts()).GetSteps() {
		try := view.LastTry(step)
		if try == nil {
			continue
		}
		started := try.GetStarted().AsTime()
		team := attribute.String("stepmesh.team", plan.Owner(step.GetStep()).GetTeam())
		m.steps.Record(ctx, try.GetEnded().AsTime().Sub(started).Seconds(), metric.WithAttributes(where, team, status(step.GetStatus())))
		if step.GetDue() != nil {
			m.lateness.Record(ctx, started.Sub(step.GetDue().AsTime()).Seconds(), metric.WithAttributes(where))
		}
	}
}
