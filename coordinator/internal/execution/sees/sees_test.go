package sees_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/sees"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const second = time.Second

// producer is OTLP's number for that kind of span. The next is a consumer's.
const producer = 4

// traces has a span of finance arrive at each of some times, for a scenario's second attempt.
type traces struct {
	began    time.Time
	arrivals []time.Duration
	// orphans gives the first span a parent that is the second.
	orphans bool
	// queued makes the first span a producer's, and the second its consumer's.
	queued bool
	// silent says that a coordinator hands nothing over.
	silent bool
}

func (f *traces) Look(_ context.Context, a tracing.Attempt) (tracing.Seen, error) {
	seen := tracing.Seen{AsOf: time.Now()}
	if f.silent {
		seen.AsOf = f.began
	}
	for i, after := range f.arrivals {
		if time.Since(f.began) < after || a.Number != 1 {
			break
		}
		span := &stepv1.Span{Id: fmt.Append(nil, i), ParentId: []byte("step")}
		if f.orphans && i == 0 {
			span.ParentId = []byte("1")
		}
		if f.queued {
			span.Kind = uint32(producer + i)
			span.ParentId = []byte([]string{"step", "0"}[i])
		}
		seen.Spans = append(seen.Spans, &recordv1.ComponentSpan{Service: "finance", Span: span})
		seen.LastArrival = f.began.Add(after)
	}
	return seen, nil
}

func (*traces) HasSent(_ context.Context, _ int64, component string) (bool, error) {
	return component == "finance", nil
}

// newStep follows a team's step that has just ended. Its timeout is shorter than the quiet.
func newStep(t *testing.T, text string, f *traces) sees.Step {
	f.began = time.Now()
	now := timestamppb.Now()
	step := &recordv1.Step{Text: "Stepmesh sees " + text}
	require.NoError(t, plan.New(catalog.New(nil, nil)).Bind(step))
	attempt := &recordv1.Attempt{Started: now, Steps: []*recordv1.StepRecord{
		{Tries: []*recordv1.Try{{Sent: &recordv1.Sent{SpanId: []byte("step"), Address: "127.0.0.1:1"}, Started: now, Ended: now}}},
	}}
	return sees.Step{
		Traces: f, Run: &recordv1.Run{}, Scenario: &recordv1.Scenario{Attempts: []*recordv1.Attempt{{}, attempt}}, Cancelled: t.Context(), Now: time.Now,
		Request: &stepv1.ExecuteRequest{
			DefinitionId: plan.Owner(step).GetDefinitionId(), Step: &stepv1.Step{Arguments: plan.Owner(step).GetArguments()}, Timeout: durationpb.New(5 * second),
		},
	}
}

func TestACheckWaitsForLateSpansAndForQuiet(t *testing.T) {
	const passed, failed, timedOut = stepv1.Outcome_OUTCOME_PASSED, stepv1.Outcome_OUTCOME_FAILED, stepv1.Outcome_OUTCOME_TIMED_OUT
	for _, c := range []struct {
		text    string
		traces  traces
		outcome stepv1.Outcome
		took    time.Duration
		message string
	}{
		{"at least 1 span of finance", traces{arrivals: []time.Duration{0}}, passed, 0, ""},
		{"at least 2 spans of finance", traces{arrivals: []time.Duration{4 * second, 8 * second}}, passed, 8 * second, ""},
		{"at least 1 span of finance", traces{}, failed, 6 * second, "has 0 spans"},
		{"no span of finance", traces{}, passed, 6 * second, ""},
		{"no span of finanse", traces{}, failed, 6 * second, "no component called finanse"},
		{"no span of finance", traces{arrivals: []time.Duration{4 * second}}, failed, 10 * second, "has 1 span"},
		{"1 span of finance", traces{arrivals: []time.Duration{3 * second}}, passed, 9 * second, ""},
		{"1 span of finance", traces{arrivals: []time.Duration{0, 4 * second}}, failed, 10 * second, "has 2 spans"},
		{"no failed span", traces{arrivals: []time.Duration{0, 5 * second, 10 * second}}, timedOut, 11 * second, "not been quiet for 6s, as spans keep coming"},
		{"no span of finance", traces{silent: true}, timedOut, 11 * second, "a coordinator has not handed over"},
		{"no failed span", traces{arrivals: []time.Duration{0}, orphans: true}, failed, 11 * second, "has not come"},
		{"no failed span", traces{arrivals: []time.Duration{0}, queued: true}, failed, 11 * second, "cannot tell: no consumer's span has come"},
		{"1 span of finance", traces{arrivals: []time.Duration{0}, queued: true}, failed, 11 * second, "cannot tell: no consumer's span has come"},
		{"at least 0 spans of finance", traces{}, failed, 0, "would check nothing"},
	} {
		synctest.Test(t, func(t *testing.T) {
			answer, err := newStep(t, c.text, &c.traces).Do(t.Context())
			require.NoError(t, err)
			assert.Equal(t, c.outcome, answer.Result.GetOutcome(), c)
			assert.Contains(t, answer.Result.GetMessage(), c.message, c)
			assert.WithinRange(t, time.Now(), c.traces.began.Add(c.took), c.traces.began.Add(c.took+second), c)
		})
	}
}

func TestAParentThatIsStillOpenIsWaitedForPastTheQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		step := newStep(t, "2 spans of finance", &traces{arrivals: []time.Duration{0, 20 * second}, orphans: true})
		step.Request.Timeout = durationpb.New(time.Minute)
		answer, err := step.Do(t.Context())
		require.NoError(t, err)
		assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, answer.Result.GetOutcome())
	})
}

func TestASlowConsumerIsWaitedForPastTheQuiet(t *testing.T) {
	for text, want := range map[string]stepv1.Outcome{
		"at most 1 span of finance": stepv1.Outcome_OUTCOME_FAILED,
		"2 spans of finance":        stepv1.Outcome_OUTCOME_PASSED,
	} {
		synctest.Test(t, func(t *testing.T) {
			step := newStep(t, text, &traces{arrivals: []time.Duration{0, 20 * second}, queued: true})
			step.Request.Timeout = durationpb.New(time.Minute)
			answer, err := step.Do(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, answer.Result.GetOutcome(), text)
		})
	}
}

func TestChecksShareTheirQuietAndAPassDatesFromTheLastSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &traces{arrivals: []time.Duration{second}}
		step := newStep(t, "1 span of finance", f)
		step.Run.TraceQuiet = durationpb.New(2 * second)
		answer, err := step.Do(t.Context())
		require.NoError(t, err)
		assert.Equal(t, f.began.Add(second), answer.Ended)
		assert.Equal(t, 3*second, time.Since(f.began))

		answer, err = step.Do(t.Context())
		require.NoError(t, err)
		assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, answer.Result.GetOutcome())
		assert.Equal(t, 3*second, time.Since(f.began))
	})
}

func TestCancellingEndsTheWaitForQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		step := newStep(t, "no span of finance", &traces{})
		var cancel context.CancelFunc
		step.Cancelled, cancel = context.WithTimeout(t.Context(), second)
		defer cancel()
		answer, err := step.Do(t.Context())
		require.NoError(t, err)
		assert.Equal(t, stepv1.Outcome_OUTCOME_CANCELLED, answer.Result.GetOutcome())
	})
}
