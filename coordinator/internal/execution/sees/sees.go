// Package sees does the "Stepmesh sees" steps: it looks at an attempt's spans until engine/tracecheck's verdict on them may stand.
// It only reads, so a step that a crash has interrupted is simply done again.
package sees

import (
	"context"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/tracecheck"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Traces has the spans that components have sent.
type Traces interface {
	Look(ctx context.Context, a tracing.Attempt) (tracing.Seen, error)
	HasSent(ctx context.Context, run int64, component string) (bool, error)
}

// Step is one try of a check, in the last attempt of a scenario.
type Step struct {
	Traces   Traces
	Run      *recordv1.Run
	Scenario *recordv1.Scenario
	Request  *stepv1.ExecuteRequest
	// Cancelled ends when the run is cancelled.
	Cancelled context.Context
	// Now reads the record's clock.
	Now func() time.Time
}

// The pause between two looks is a quarter of the time spent so far, inside these bounds.
const (
	minPause = 50 * time.Millisecond
	maxPause = time.Second
)

// Do returns the step's result. Its timeout begins when the trace could first have been quiet, so a short one fails no check.
func (s Step) Do(ctx context.Context) (engine.Answered, error) {
	if s.Request.GetDefinitionId() == builtin.NoConsumer {
		// Later checks find the step in the record.
		return answer(stepv1.Outcome_OUTCOME_PASSED, ""), nil
	}
	check, err := builtin.ReadCheck(s.Request.GetDefinitionId(), s.Request.GetStep())
	if err != nil {
		return answer(stepv1.Outcome_OUTCOME_FAILED, err.Error()), nil //nolint:nilerr // It is the step's failure.
	}
	began := s.Now()
	for {
		l, err := s.look(ctx, check)
		if err != nil {
			return engine.Answered{}, err
		}
		spent := s.Now().Sub(began)
		timeIsUp := s.Request.GetTimeout() != nil && spent >= s.quiet()+s.Request.GetTimeout().AsDuration()
		switch {
		case l.Final || l.Holds && l.untilQuiet <= 0:
			return passedSince(later(began, l.lastArrival)), nil
		case l.untilQuiet <= 0 && (!l.Awaits || timeIsUp):
			return answer(stepv1.Outcome_OUTCOME_FAILED, l.Message), nil
		case timeIsUp:
			return answer(stepv1.Outcome_OUTCOME_TIMED_OUT, s.neverQuiet(l, spent)), nil
		}
		pause := min(spent/4, maxPause)
		if l.untilQuiet > 0 {
			pause = min(pause, l.untilQuiet)
		}
		select {
		case <-ctx.Done():
			return engine.Answered{}, context.Cause(ctx)
		case <-s.Cancelled.Done():
			return answer(stepv1.Outcome_OUTCOME_CANCELLED, "the run was cancelled"), nil
		case <-time.After(max(pause, minPause)):
		}
	}
}

func (s Step) quiet() time.Duration {
	if s.Run.GetTraceQuiet() == nil {
		return config.TraceQuiet
	}
	return s.Run.GetTraceQuiet().AsDuration()
}

// look is the verdict on the spans of one moment.
type look struct {
	tracecheck.Verdict
	lastArrival time.Time
	asOf        time.Time
	untilQuiet  time.Duration
}

func (s Step) look(ctx context.Context, check builtin.Check) (look, error) {
	attempt := view.Last(s.Scenario.GetAttempts())
	seen, err := s.Traces.Look(ctx, tracing.Attempt{
		Run: s.Run, Ordinal: s.Scenario.GetPlan().GetOrdinal(), Number: len(s.Scenario.GetAttempts()) - 1, Started: attempt.GetStarted().AsTime(),
	})
	if err != nil {
		return look{}, err
	}
	evidence := tracecheck.Evidence{Attempt: attempt, Spans: seen.Spans, Lost: seen.Lost}
	untilQuiet := later(tracecheck.LastAct(attempt), seen.LastArrival).Add(s.quiet()).Sub(seen.AsOf)
	// Only a verdict that may stand is worth a search of the whole run.
	if untilQuiet <= 0 && check.Spans.Component != "" {
		evidence.HasSent, err = s.Traces.HasSent(ctx, s.Run.GetId(), check.Spans.Component)
	}
	return look{Verdict: tracecheck.Judge(check, evidence), lastArrival: seen.LastArrival, asOf: seen.AsOf, untilQuiet: untilQuiet}, err
}

// maxLag is how far behind the spans of a coordinator that works may be.
const maxLag = 3 * time.Second

func (s Step) neverQuiet(l look, spent time.Duration) string {
	reason := "spans keep coming"
	if s.Now().Sub(l.asOf) > maxLag {
		reason = "a coordinator has not handed over its spans"
	}
	return fmt.Sprintf("after %s, the trace has not been quiet for %s, as %s", duration.Format(spent), duration.Format(s.quiet()), reason)
}

func answer(outcome stepv1.Outcome, message string) engine.Answered {
	return engine.Answered{Result: &stepv1.Result{Outcome: outcome, Message: message}}
}

// passedSince dates a pass from when the trace became as it is. The quiet after that only confirms it, and so does not count against "within".
func passedSince(since time.Time) engine.Answered {
	passed := answer(stepv1.Outcome_OUTCOME_PASSED, "")
	passed.Ended = since
	return passed
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
