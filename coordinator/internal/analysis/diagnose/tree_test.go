package diagnose

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func spanNames(spans []*apiv1.TraceSpan) (all []string) {
	for _, span := range spans {
		all = append(all, span.GetName())
	}
	return all
}

func TestTheSpansOfAnEarlierTryStayWithIt(t *testing.T) {
	j := enginetest.Begin(t, "* it pays\n* it checks")
	j.Pass()
	j.Miss("first")
	j.End(recordv1.Status_STATUS_FAILED)
	j.Hold()
	j.Continue()
	j.Miss("second")
	j.End(recordv1.Status_STATUS_FAILED)
	during := uint64(enginetest.Start.Add(1500 * time.Millisecond).UnixNano())
	parent := j.Attempt().GetHolds()[0].GetFailed().GetTries()[0].GetSent().GetSpanId()
	d := Diagnose(Traced{Scenario: j.Scenario(), Spans: []*recordv1.ComponentSpan{
		{Service: "ledger", Span: &stepv1.Span{Id: []byte("ledger01"), ParentId: parent, Name: "broke", Failed: true, StartUnixNano: during}},
		{Service: "ledger", Span: &stepv1.Span{Id: []byte("ledger02"), ParentId: []byte("not sent"), Name: "orphan", StartUnixNano: during + 1}},
	}})
	assert.Equal(t, []string{"* it pays", "call", "* it checks", "call"}, spanNames(d.GetSpans()))
	assert.Empty(t, d.GetFailure().GetService(), "what was mended is no cause of the next failure")
	require.Len(t, d.GetEarlierTraces(), 1)
	earlier := d.GetEarlierTraces()[0].GetSpans()
	require.Equal(t, []string{"* it checks", "call", "broke", "orphan"}, spanNames(earlier))
	assert.True(t, earlier[2].GetCulprit())
}
