package stepsdk_test

import (
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func try(t *testing.T, step any, options ...stepsdk.Option) steptest.Result {
	team := stepsdk.NewTeam("bank")
	team.Step("it", step, options...)
	return steptest.New(t, team, steptest.Param("tenant", "acme")).Try("it")
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		step    any
		status  steptest.Status
		message string
	}{
		{func(*stepsdk.T) error { return errors.New("no money") }, steptest.Failed, "no money"},
		{func(t *stepsdk.T) error { return t.Pending("next sprint") }, steptest.Pending, "next sprint"},
		{func(t *stepsdk.T) error { return t.Skip("not here") }, steptest.Skipped, "not here"},
		{func(t *stepsdk.T) error { t.Errorf("wrong"); return t.Skip("not here") }, steptest.Failed, "wrong"},
		{func(*stepsdk.T) { panic("out of ink") }, steptest.Failed, "panic: out of ink"},
		{func(*stepsdk.T) error { return (*json.SyntaxError)(nil) }, steptest.Failed, "panic: runtime error"},
		{func(t *stepsdk.T) { assert.Equal(t, 1, 2); assert.Empty(t, "second") }, steptest.Failed, "Should be empty, but was second"},
		{func(t *stepsdk.T) { t.Errorf("%s", t.Param("tenant")) }, steptest.Failed, "acme"},
		{func(t *stepsdk.T) { t.Param("tenent") }, steptest.Failed, `the run has no parameter "tenent"; it has tenant`},
		{func(t *stepsdk.T) { t.Errorf("bad \xff byte") }, steptest.Failed, "bad \uFFFD byte"},
	} {
		result := try(t, c.step)
		assert.Equal(t, c.status, result.Status)
		assert.Contains(t, result.Message, c.message)
	}
}

func TestRequireEndsTheStepAtTheTeamsLine(t *testing.T) {
	result := try(t, func(t *stepsdk.T) {
		require.Equal(t, 80, 40)
		t.Logf("went on")
	})
	assert.Equal(t, steptest.Failed, result.Status)
	assert.Empty(t, result.Log)
	assert.Regexp(t, `^stepsdk/t_test\.go:\d+ `, result.Stack)
}

func TestTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := stepsdk.Timeout(time.Second)
		obeys := try(t, func(t *stepsdk.T) error { <-t.Context().Done(); return t.Context().Err() }, limit)
		assert.Equal(t, "timed out\nthe step took longer than its timeout of 1s: context deadline exceeded", obeys.String())

		ignores := try(t, func(t *stepsdk.T) { time.Sleep(time.Hour); t.Logf("too late") }, limit)
		assert.Contains(t, ignores.String(), "has not returned")
		time.Sleep(time.Hour)
		assert.Empty(t, ignores.Log)
	})
}

func TestTheSessionKeepsEveryDigit(t *testing.T) {
	huge, _ := new(big.Int).SetString("1234567890123456789012", 10)
	s := steptest.New(t, stepsdk.NewTeam("bank"))
	steptest.Set(s, stepsdk.NewKey[big.Int]("n"), *huge)
	assert.Equal(t, json.Number("1234567890123456789012"), steptest.Get(s, stepsdk.NewKey[any]("n")))
}

func TestSessionErrors(t *testing.T) {
	order := stepsdk.NewKey[string]("order")
	amount := stepsdk.NewKey[int]("order")
	assert.Contains(t, try(t, func(t *stepsdk.T) error {
		order.Set(t, "A1")
		_, err := amount.Get(t)
		return err
	}).Message, `the session's "order" does not fit int`)
	assert.Equal(t, `the session has no key "order"; it has none at all`, try(t, func(t *stepsdk.T) error {
		order.Set(t, "A1")
		order.Delete(t)
		_, err := order.Get(t)
		return err
	}).Message)
	assert.Contains(t, try(t, func(t *stepsdk.T) { order.Set(t, strings.Repeat("x", 5<<20)) }).Message, "the limits are 4194304 and 1000")
}

func TestEvidencePastTheLimitsLeavesANoteAndTheOutcome(t *testing.T) {
	result := try(t, func(t *stepsdk.T) error {
		t.Attach("small.png", "image/png", []byte{1})
		t.Attach("dump.bin", "application/octet-stream", make([]byte, 17<<20))
		t.Logf("%s", strings.Repeat("x", 2<<20))
		return errors.New("no money")
	})
	assert.Equal(t, "no money", result.Message)
	assert.Equal(t, []steptest.Attachment{{FileName: "small.png", MediaType: "image/png", Data: []byte{1}}}, result.Attachments)
	require.Len(t, result.Notes, 2)
	assert.Contains(t, result.Notes[0], `"dump.bin"`)
}

func TestCallsAndSpansPastTheLimitsAreMadeAndNotKept(t *testing.T) {
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served.Add(1) }))
	defer server.Close()
	calling := func(n int) steptest.Result {
		return try(t, func(t *stepsdk.T) {
			for range n {
				response, err := t.HTTP().Get(server.URL)
				require.NoError(t, err)
				response.Body.Close()
			}
		})
	}
	assert.Empty(t, calling(100).Notes)
	assert.Len(t, calling(499).Notes, 1)
	over := calling(600)
	assert.Equal(t, steptest.Passed, over.Status)
	assert.Len(t, over.Calls, 100)
	assert.Contains(t, over.Notes, "spans after the first 500 were left out")
	assert.EqualValues(t, 1199, served.Load())
}

func TestCallsAreTracedRecordedAndMasked(t *testing.T) {
	const limit = 64 << 10
	var traceparent string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		traceparent = r.Header.Get("Traceparent")
		if r.URL.Path == "/long" {
			_, _ = io.WriteString(w, strings.Repeat(".", limit-5)+"own-credential"+strings.Repeat(".", limit))
			return
		}
		http.Error(w, "refused: "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	defer server.Close()

	result := try(t, func(t *stepsdk.T) {
		t.Mask("own-credential")
		request, _ := http.NewRequest(http.MethodPost, server.URL+"/pay?api_key=k3y-in-url&to=Noor", strings.NewReader("80"))
		request.Header.Set("Authorization", "Bearer t0ken-in-header")
		response, err := t.HTTP().Do(request)
		require.NoError(t, err)
		response.Body.Close()
		t.Logf("used t0ken-in-header and k3y-in-url")

		response, err = t.HTTP().Get(server.URL + "/long")
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		require.Contains(t, string(body), "own-credential")
	})
	require.Equal(t, steptest.Passed, result.Status, result)
	assert.Regexp(t, `^00-[0-9a-f]{32}-[0-9a-f]{16}-01$`, traceparent)
	assert.Equal(t, steptest.Call{
		Method: "POST", URL: server.URL + "/pay?api_key=[hidden]&to=Noor", Status: 403, Request: "80", Response: "refused: [hidden]\n",
	}, result.Calls[0])
	assert.Equal(t, []string{"used [hidden] and [hidden]"}, result.Log)
	assert.LessOrEqual(t, len(result.Calls[1].Response), limit+len("[hidden]"))
	assert.NotContains(t, result.Calls[1].Response, "own-")
}

func TestHooksRunAroundATestByTheirTags(t *testing.T) {
	var order []string
	note := func(what string) func(*stepsdk.T) error {
		return func(*stepsdk.T) error { order = append(order, what); return nil }
	}
	team := stepsdk.NewTeam("bank")
	team.Before(note("before"), stepsdk.Tags("@cards"))
	team.Before(note("never"), stepsdk.Tags("not @cards"))
	team.After(note("after 1"))
	team.After(note("after 2"))
	team.AfterRun(note("after run"))
	team.BeforeRun(note("before run"))
	team.Step("it", note("step"))
	t.Run("scenario", func(t *testing.T) { steptest.New(t, team, steptest.Tags("@cards")).Step("it") })
	assert.Equal(t, []string{"before run", "before", "step", "after 2", "after 1", "after run"}, order)
}

func TestASentenceThatWouldNeverRunFailsTheStep(t *testing.T) {
	for _, c := range []struct {
		sentences []string
		message   string
	}{
		{[]string{"Ann pays", "Bob pays"}, "handed on as both of these:\n  Ann pays\n  Bob pays\n"},
		{[]string{"Ann pays", "Ann pays"}, "handed on only once"},
		{[]string{""}, "an empty sentence"},
		{[]string{" \t\n"}, "an empty sentence"},
		{[]string{"Ann pays", ""}, "an empty sentence"},
	} {
		result := try(t, func(t *stepsdk.T) {
			for _, sentence := range c.sentences {
				t.Delegate(sentence)
			}
		})
		assert.Equal(t, steptest.Failed, result.Status)
		assert.Contains(t, result.Message, c.message)
		assert.Regexp(t, `^stepsdk/t_test\.go:\d+ `, result.Stack)
		assert.Empty(t, result.Delegate)
	}
}
