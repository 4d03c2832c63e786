package execution_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

const (
	passed = stepv1.Outcome_OUTCOME_PASSED
	failed = stepv1.Outcome_OUTCOME_FAILED
)

func run(t *testing.T, request *stepv1.ExecuteRequest, handler func(*execution.Execution)) *stepv1.Result {
	t.Helper()
	return execution.NewExecutor(nil).Run(t.Context(), request, "a step", func(e *execution.Execution) error {
		handler(e)
		return nil
	}).Result
}

func TestHowAHandlerEndsDecidesItsOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		handler func(*execution.Execution)
		outcome stepv1.Outcome
		message string
	}{
		"returns":            {func(*execution.Execution) {}, passed, ""},
		"panics":             {func(*execution.Execution) { panic("no ink") }, failed, "panic: no ink"},
		"ends its goroutine": {func(*execution.Execution) { runtime.Goexit() }, failed, "the step ended its goroutine without a result"},
		"fails at once":      {(*execution.Execution).FailNow, failed, "the step failed, and gave no reason"},
		"fails twice": {func(e *execution.Execution) {
			e.Fail("one")
			e.Fail("two")
		}, failed, "one\ntwo"},
		"is pending": {func(e *execution.Execution) {
			e.Conclude(stepv1.Outcome_OUTCOME_PENDING, "later")
			runtime.Goexit()
		}, stepv1.Outcome_OUTCOME_PENDING, "later"},
		"fails, and then skips": {func(e *execution.Execution) {
			e.Fail("wrong")
			e.Conclude(stepv1.Outcome_OUTCOME_SKIPPED, "never mind")
		}, failed, "wrong"},
	} {
		result := run(t, nil, c.handler)
		assert.Equal(t, c.outcome, result.GetOutcome(), name)
		assert.Equal(t, c.message, result.GetMessage(), name)
	}
}

func TestAHandlerThatEndsLateDoesNotPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := run(t, &stepv1.ExecuteRequest{Timeout: durationpb.New(time.Second)}, func(*execution.Execution) { time.Sleep(2 * time.Second) })
		assert.Equal(t, stepv1.Outcome_OUTCOME_TIMED_OUT, result.GetOutcome())
		assert.Contains(t, result.GetMessage(), "and then ended with no error")
		assert.False(t, result.GetAbandoned())
	})
}

func TestAnAbandonedHandlerCannotChangeItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		request := &stepv1.ExecuteRequest{Timeout: durationpb.New(time.Second)}
		report := execution.NewExecutor(nil).Run(t.Context(), request, "a step", func(e *execution.Execution) error {
			assert.NoError(t, e.Set("early", "1", false))
			<-gate
			e.Log("late")
			return e.Set("late", "1", false)
		})
		assert.Equal(t, stepv1.Outcome_OUTCOME_TIMED_OUT, report.Result.GetOutcome())
		assert.True(t, report.Result.GetAbandoned())
		assert.Equal(t, time.Second+execution.Grace, report.Ended.Sub(report.Began))
		select {
		case <-report.Returned:
			t.Error("it counts as returned while it runs")
		default:
		}

		before := proto.CloneOf(report.Result)
		close(gate)
		<-report.Returned
		assert.Contains(t, before.GetChanges(), "early")
		assert.True(t, proto.Equal(before, report.Result))
	})
}

func TestOnlyAHandlerThatStopsForACancellationIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for want, err := range map[stepv1.Outcome]error{
		stepv1.Outcome_OUTCOME_CANCELLED: fmt.Errorf("paying: %w", ctx.Err()),
		failed:                           assert.AnError,
		passed:                           nil,
	} {
		report := execution.NewExecutor(nil).Run(ctx, nil, "a step", func(*execution.Execution) error { return err })
		assert.Equal(t, want, report.Result.GetOutcome())
	}
}

func TestTheResultHasWhatWasReadAndChanged(t *testing.T) {
	request := &stepv1.ExecuteRequest{Session: map[string]*stepv1.Value{"a": {Json: "1"}, "b": {Json: "2"}}}
	result := run(t, request, func(e *execution.Execution) {
		assert.Equal(t, "1", e.Get("a"))
		assert.NoError(t, e.Set("a", "", false))
		assert.Empty(t, e.Get("a"))
		assert.NoError(t, e.Set("c", "3", true))
		assert.Equal(t, []string{"b", "c"}, e.Keys())
	})
	assert.Equal(t, []string{"a"}, result.GetReads())
	assert.ElementsMatch(t, []string{"a", "c"}, slices.Collect(maps.Keys(result.GetChanges())))
	assert.True(t, result.GetChanges()["c"].GetSecret())
	assert.Equal(t, "1", request.GetSession()["a"].GetJson(), "the request is left as it came")
}

func TestASessionStaysWithinItsLimits(t *testing.T) {
	full := &stepv1.ExecuteRequest{Session: map[string]*stepv1.Value{}}
	for i := range execution.MaxKeys {
		full.Session[strconv.Itoa(i)] = &stepv1.Value{Json: "1"}
	}
	result := run(t, full, func(e *execution.Execution) {
		assert.ErrorContains(t, e.Set("more", "1", false), "the limits are")
		assert.ErrorContains(t, e.Set("0", strings.Repeat("1", execution.MaxSessionBytes), false), "the limits are")
		assert.ErrorContains(t, e.Set("", "1", false), "cannot be a session key")
		assert.ErrorContains(t, e.Set("0", "\xff", false), "not valid UTF-8")
		assert.NoError(t, e.Set("1", "2", false))
		assert.NoError(t, e.Set("absent", "", false), "deleting adds nothing")
	})
	assert.NotContains(t, result.GetChanges(), "more")
	assert.NotContains(t, result.GetChanges(), "0")
}

func TestEvidencePastItsLimitsLeavesANoteAndCostsNoResult(t *testing.T) {
	result := run(t, nil, func(e *execution.Execution) {
		e.Log("kept")
		e.Log(strings.Repeat("x", execution.MaxLogBytes))
		e.Attach(&stepv1.Attachment{FileName: "dump", Body: &stepv1.Attachment_Data{Data: make([]byte, execution.MaxAttachmentBytes)}})
	})
	assert.Equal(t, passed, result.GetOutcome())
	assert.Len(t, result.GetEvidence().GetAttachments(), 1)
	assert.Len(t, result.GetEvidence().GetNotes(), 2)
}

func TestAResultCanBeSentWhateverBytesItWasGiven(t *testing.T) {
	const broken = "caf\xe9"
	result := run(t, nil, func(e *execution.Execution) {
		e.Get(broken)
		e.Log(broken)
		e.Mask(broken)
		e.Attach(&stepv1.Attachment{FileName: broken, MediaType: broken})
		e.Fail(broken + strings.Repeat("é", 1<<20))
	})
	_, err := proto.Marshal(result)
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(result.GetMessage(), "… (cut)"))
	assert.Contains(t, result.GetMasks(), "caf%E9")
}

func TestALongMessageKeepsItsLastLines(t *testing.T) {
	encoded := strings.Repeat("c2VjcmV0\n", 20_000)
	result := run(t, nil, func(e *execution.Execution) { e.Fail("it said:\n" + encoded + "KeyError: 'size'\n") })
	assert.Regexp(t, `(?s)^it said:.*… \(cut\)\nKeyError: 'size'\n$`, result.GetMessage())
	assert.Less(t, len(result.GetMessage()), 65<<10)
}

func TestTheCoordinatorLearnsOfSecretsThatNoChangeShows(t *testing.T) {
	result := run(t, nil, func(e *execution.Execution) {
		assert.NoError(t, e.Set("token", `"overwritten"`, true))
		assert.NoError(t, e.Set("token", `"current"`, true))
		assert.Error(t, e.Set("", `"refused"`, true))
	})
	assert.Equal(t, []string{`"overwritten"`, `"refused"`}, result.GetMasks())
}

func TestAMaskCarriesOverToTheTeamsLaterSteps(t *testing.T) {
	executor := execution.NewExecutor(nil)
	executor.Run(t.Context(), nil, "logs in", func(e *execution.Execution) error {
		e.Mask("token")
		return nil
	})
	later := executor.Run(t.Context(), nil, "pays", func(*execution.Execution) error { return nil })
	assert.Equal(t, []string{"token"}, later.Result.GetMasks())
}

func TestTooManyMasksLeaveNothingThatCouldShowOne(t *testing.T) {
	result := run(t, nil, func(e *execution.Execution) {
		e.Log("token")
		e.Fail("token")
		e.Mask("token")
		e.Mask(strings.Repeat("x", 8<<20))
	})
	assert.Equal(t, failed, result.GetOutcome())
	assert.NotContains(t, result.String(), "token")
}

func TestACallIsTracedAndRecordedEvenIfItsAnswerIsNotRead(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Contains(t, r.Header.Get("Traceparent"), traceID)
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "no funds", http.StatusConflict)
	}))
	defer server.Close()
	result := run(t, &stepv1.ExecuteRequest{Traceparent: "00-" + traceID + "-b7ad6b7169203331-01"}, func(e *execution.Execution) {
		response, err := e.HTTP().Post(server.URL+"/pay", "text/plain", strings.NewReader("80"))
		if assert.NoError(t, err) {
			assert.NoError(t, response.Body.Close())
		}
	})
	require.Len(t, result.GetEvidence().GetCalls(), 1)
	call := result.GetEvidence().GetCalls()[0]
	assert.EqualValues(t, http.StatusConflict, call.GetStatus())
	assert.Equal(t, "80", string(call.GetRequest().GetBody()))
	assert.Equal(t, "no funds\n", string(call.GetResponse().GetBody()))
	assert.Len(t, result.GetEvidence().GetSpans(), 2)
}
