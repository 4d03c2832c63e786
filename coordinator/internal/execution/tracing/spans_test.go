package tracing_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// exported returns the spans that leave if another process exports after every fact. They must be those of the whole journal.
func exported(t *testing.T, j *enginetest.Journal) []tracing.Span {
	var spans []tracing.Span
	sent := 0
	for i := range j.Facts {
		if i+1 < len(j.Facts) && j.Facts[i+1].GetHeld() != nil {
			// A hold is committed together with the end of its step.
			continue
		}
		scenario, err := engine.Fold(j.Plan, j.Facts[:i+1])
		require.NoError(t, err)
		groups := tracing.Spans(nil, scenario)
		require.GreaterOrEqual(t, len(groups), sent)
		spans = append(spans, slices.Concat(groups[sent:]...)...)
		sent = len(groups)
	}
	whole := slices.Concat(tracing.Spans(nil, j.Scenario())...)
	require.True(t, slices.EqualFunc(whole, spans, func(a, b tracing.Span) bool { return proto.Equal(a.Span, b.Span) }))
	ids := map[string]bool{}
	for _, span := range spans {
		ids[string(span.GetSpanId())] = true
	}
	require.Len(t, ids, len(spans))
	return spans
}

func below(spans []tracing.Span, parent []byte, margin string) (lines []string) {
	for _, span := range spans {
		if !slices.Equal(span.GetParentSpanId(), parent) {
			continue
		}
		line := fmt.Sprint(margin, span.GetName(), " ", time.Duration(span.GetEndTimeUnixNano()-span.GetStartTimeUnixNano()))
		if span.GetStatus() != nil {
			line += " " + span.GetStatus().GetMessage()
		}
		lines = append(append(lines, line), below(spans, span.GetSpanId(), margin+"  ")...)
	}
	return lines
}

func TestACompositeStepIsTheParentOfItsSteps(t *testing.T) {
	j := enginetest.Begin(t, "Given after 1 hour it pays and settles\n")
	j.Wait(time.Hour)
	j.Pass()
	j.Pass()
	j.Miss("no")
	j.End(recordv1.Status_STATUS_FAILED)
	j.Finish()
	assert.Equal(t, []string{
		"S 1h0m3s failed: no",
		"  Given after 1 hour it pays and settles 1h0m3s failed: no",
		"    * it pays 1h0m1s",
		"      wait after 1 hour 1h0m0s",
		"      call 0s",
		"    * it settles 2s failed: no",
		"      * it checks 1s",
		"        call 0s",
		"      * it sees 1 1s failed: no",
		"        call 0s",
	}, below(exported(t, j), nil, ""))
}

func TestRoundsExportEachSpanOnceThoughATeamJoinsInOne(t *testing.T) {
	j := enginetest.Begin(t, "Given it pays\nThen within 10 seconds it settles\n")
	j.Pass()
	j.Pass()
	j.HandOn("it is mailed")
	j.Pass()
	j.Miss("not yet")
	j.Repeat()
	j.Miss("no more")
	j.End(recordv1.Status_STATUS_FAILED, recordv1.Status_STATUS_SKIPPED)
	j.Finish()
	assert.Equal(t, []string{
		"S 6s failed: no more",
		"  Given it pays 1s",
		"    call 0s",
		"  Before hook: joins 1s",
		"    call 0s",
		"  Then within 10 seconds it settles 5s failed: no more",
		"    * it checks 5s failed: no more",
		"      call 0s",
		"      call 0s",
		"    * it sees 1 4s",
		"      call 0s",
		"      call 0s",
	}, below(exported(t, j), nil, ""))
}

func TestEachTryOfAContinuedScenarioIsExportedOnce(t *testing.T) {
	j := enginetest.Begin(t, "* it pays\n* within 1 second it settles\n* it checks\n")
	fail := func() {
		j.Miss("no")
		j.End(recordv1.Status_STATUS_FAILED)
		j.Hold()
	}
	j.Pass()
	j.Pass()
	fail()
	assert.Equal(t, []string{"* it pays", "call", "* it sees 1", "call"}, names(exported(t, j)), "the failure can be seen while it is held")
	j.Continue()
	j.Pass()
	j.Pass()
	fail()
	j.Continue()
	fail()
	j.EndHold()
	j.Finish()
	all := names(exported(t, j))
	assert.Len(t, slices.DeleteFunc(all, func(name string) bool { return name != "call" }), 7)
}

func names(spans []tracing.Span) (all []string) {
	for _, span := range spans {
		all = append(all, span.GetName())
	}
	return all
}
