package diagnose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// groupsOf groups scenarios that have each ended in a status, with one of the messages.
func groupsOf(t *testing.T, status recordv1.Status, messages ...string) []*apiv1.ErrorGroup {
	var failures []*apiv1.Failure
	for _, message := range messages {
		j := enginetest.Begin(t, "* it pays")
		j.Miss(message)
		j.End(status)
		j.Finish()
		failures = append(failures, Explain(j.Scenario(), nil))
	}
	return Group(failures, "")
}

func TestALongTracebackIsKnownByItsException(t *testing.T) {
	frames := tracebackStart + "\n" + strings.Repeat("  File \"/app/shop.py\", line 7, in pay\n    return pay()\n           ^^^^^\n", 300)
	chain := "the job failed: " + frames + "OSError: first\n\nDuring handling of the above exception, another exception occurred:\n\n" + frames
	groups := groupsOf(t, recordv1.Status_STATUS_FAILED, chain+"KeyError: 'size'\n", chain+"ValueError: no bin\n", chain+"KeyError: 'size'\n")
	require.Len(t, groups, 2)
	assert.Equal(t, "the job failed: KeyError: 'size'", Headline(groups[0].GetFailures()[0]))
	assert.Equal(t, "the job failed: ValueError: no bin", Headline(groups[1].GetFailures()[0]))
	assert.Equal(t, frames, WithoutTraceback(frames), "with no exception, the frames are all that there is")
}

func TestALongStackIsKnownByItsLastCauseToo(t *testing.T) {
	frames := "java.lang.IllegalStateException: no\n" + strings.Repeat("\tat shop.Till.pay(Till.java:7)\n", 500)
	groups := groupsOf(t, recordv1.Status_STATUS_FAILED, frames+"Caused by: no funds", frames+"Caused by: no stock")
	require.Len(t, groups, 2)
	assert.Regexp(t, `(?s)^java.lang.IllegalStateException: no\n.*Caused by: no funds$`, groups[0].GetFailures()[0].GetMessage())
}

func TestUnknownOutcomesAreGroupedByWhatIsUnknown(t *testing.T) {
	groups := groupsOf(t, recordv1.Status_STATUS_OUTCOME_UNKNOWN,
		"POST /payments/17 got no answer", "the commit got no answer", "POST /payments/204 got no answer")
	require.Len(t, groups, 2)
	assert.EqualValues(t, 2, groups[0].GetCount())
	assert.Equal(t, "the commit got no answer", Headline(groups[1].GetFailures()[0]))
}
