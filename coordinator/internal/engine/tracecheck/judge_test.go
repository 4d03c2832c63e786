package tracecheck_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/tracecheck"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestACallIsASpanWhoseParentIsTheCallers(t *testing.T) {
	w := refund(t)
	w.holds("returns call inventory")
	w.holds("returns call finance", "name|POST /refunds", "code|201")
	w.fails("0 calls from inventory to returns", "inventory call returns")
	w.fails("finance: POST /refunds, called by returns, 48ms", "inventory call finance")
	w.fails("0 calls from finance to finance", "finance call finance")
	w.fails("code = 201", "returns call finance", "code|500")

	w.span("finance", "publish", "POST /refunds", producer, 50, 51)
	w.span("mail", "process", "publish", consumer, 500, 510).Linked = true
	w.holds("finance call mail")
	w.fails("0 calls", "returns call mail")
}

func TestTwoLinkedTracesMayUseOneID(t *testing.T) {
	w := refund(t)
	for _, trace := range []string{"one", "another"} {
		root := w.span("mail", "process", "POST /refunds", consumer, 500, 510)
		root.Linked = true
		root.TraceId = []byte(trace)
		w.span("mail", "send", "process", client, 501, 509).TraceId = []byte(trace)
	}
	w.holds("2 spans of mail", "name|send")
	w.fails("has 2 such spans", "at most 1 span of mail", "name|send")
}

func TestTheSpansOfATryBeforeAHoldCount(t *testing.T) {
	w := refund(t)
	w.Attempt.Holds = []*recordv1.Hold{{Failed: w.Attempt.GetSteps()[0], Continued: true}}
	w.Attempt.Steps = w.Attempt.GetSteps()[1:]
	w.holds("1 span of inventory")
	w.span("inventory", "again", "second", server, 110, 120)
	w.fails("has 2 spans", "1 span of inventory")
}

func TestCounts(t *testing.T) {
	w := refund(t)
	w.holds("2 spans of finance")
	w.holds("1 span of finance", "span.kind|server", "span.status|ok")
	w.holds("at least 2 spans of finance")
	w.holds("at most 2 spans of finance")
	w.holds("no span of finance", "code|500")
	w.holds("no span of finance", "name|POST /charges")
	w.fails("has 2 spans of finance, and should have 1\nThey are:", "1 span of finance")
	w.fails("has 2 spans of finance, and should have 3", "3 spans of finance")
	w.fails("should have at least 3", "at least 3 spans of finance")
	w.fails("should have at most 1", "at most 1 span of finance")
	w.fails("has 1 such span of finance, and should have 0", "no span of finance", "code|201")

	w.Spans = append(w.Spans, proto.CloneOf(w.Spans[len(w.Spans)-1]))
	w.holds("2 spans of finance")
}

func TestOnlyWhatASpanProvesIsFinal(t *testing.T) {
	w := refund(t)
	assert.True(t, w.judge("returns call inventory").Final)
	assert.True(t, w.judge("at least 1 span of finance").Final)
	for _, text := range restingOnAbsence {
		assert.Equal(t, tracecheck.Verdict{Holds: true}, w.judge(text), text)
	}
}

// restingOnAbsence holds checks that a refund passes, and that one more span could fail.
var restingOnAbsence = []string{
	"2 spans of finance", "at most 5 spans of finance", "no failed span", "no failed span of finance",
	"every span of finance take at most 1s", "returns call inventory before returns calls finance",
}

func TestAFailureShowsTheNearestSpanFirst(t *testing.T) {
	w := refund(t)
	w.span("finance", "POST /charges", "to finance", server, 1, 2, "code=402").Span.Failed = true
	assert.Equal(t, `the trace has 0 such spans of finance, and should have 1
The nearest spans:
  finance: POST /refunds, called by returns, 48ms, code = 201
  finance: POST /charges, called by returns, 1ms, code = 402, failed
  finance: SELECT, 2ms, no code`, w.judge("1 span of finance", "name|POST /refunds", "code|200").Message)

	for _, id := range []string{"a", "b", "c", "d"} {
		w.span("finance", id, "POST /refunds", internal, 50, 51)
	}
	w.fails("\n  and 2 more", "no span of finance")
}

func TestFailedSpans(t *testing.T) {
	w := refund(t)
	w.handler(1, "a poll", "second", client, 110, 120).Failed = true
	w.holds("no failed span")

	broken := w.span("inventory", "choose a bin", "POST /shelves/{id}", internal, 12, 13).GetSpan()
	broken.Failed = true
	broken.Error = "no\nroom"
	w.fails("has 1 failed span, and should have 0\nThey are:\n  inventory: choose a bin, 1ms, failed: no room", "no failed span")
	w.fails("1 failed span of inventory", "no failed span of inventory")
	w.holds("no failed span of finance")

	newWorld(t).fails("no component has sent a span for this scenario", "no failed span")
}

func TestDurations(t *testing.T) {
	w := refund(t)
	w.holds("every span of finance take at most 48ms")
	w.holds("every span of finance take at most 2ms", "name|SELECT")
	w.fails("1 of 2 spans of finance took longer than 47ms\nThe slowest:\n  finance: POST /refunds", "every span of finance take at most 47ms")
	w.fails("should have at least 1", "every span of finance take at most 1s", "name|UPDATE")

	w.span("finance", "second refund", "to finance", server, 41, 89, "db.system=[hidden]")
	w.fails("holds a secret", "every span of finance take at most 2ms", "db.system|postgresql")
}

func TestAComponentThatHasSentNothingPassesNoCheck(t *testing.T) {
	w := refund(t)
	checks := []string{"no span of finanse", "0 spans of finanse", "at most 3 spans of finanse", "no failed span of finanse"}
	for _, text := range checks {
		w.fails("no component called finanse has sent a span to this run", text)
		w.fails("This trace has spans of finance, inventory, returns", text)
	}
	w.HasSent = true
	for _, text := range checks {
		w.holds(text)
	}
}

func TestATypingMistakeIsNoAbsence(t *testing.T) {
	w := refund(t)
	w.span("finance", "named", "POST /refunds", internal, 50, 51, "name=Noor")
	for row, doubt := range map[string]string{
		"kode|201":             "no span of finance in this trace has the attribute kode, so it may be mistyped; the nearest is code",
		"Name|POST /refunds":   "the nearest is name",
		"name|code":            "looks like a heading",
		"code|name":            "looks like a heading",
		"name|Noor":            "an attribute called name",
		"name|post /refunds":   "is almost what the table has",
		"name|POST  /refunds":  "is almost what the table has",
		"name|POST /refund":    "is almost what the table has",
		`name|"POST /refunds"`: "is almost what the table has",
		"name|POST *":          "is almost what the table has",
		"amount|80.50":         "is almost what the table has",
		"amount|80,50":         "is almost what the table has",
		"urgent|True":          "is almost what the table has",
	} {
		w.fails(doubt, "no span of finance", row)
		w.fails(doubt, "at most 0 spans of finance", row)
		w.fails("should have at least 1", "at least 1 span of finance", row)
	}
	w.fails("is almost what the table has", "no span of inventory", "name|POST /shelves/42")
}

func TestWhatCannotChangeTheAnswerIsNoDoubt(t *testing.T) {
	w := refund(t)
	w.holds("no span of finance", "name|POST /charges", "charge.id|7")
	w.holds("at most 2 spans of finance", "kode|201")
	w.holds("no span of finance", "error.type|timeout")
	w.holds("no span of inventory", "name|POST /shelves/42/restocks")

	w.span("finance", "GET /v1/rates", "to finance", server, 50, 51)
	w.holds("no span of finance", "name|GET /v2/rates")
	w.span("finance", "POST /refund", "to finance", server, 50, 51)
	w.holds("1 span of finance", "name|POST /refunds")
}

func TestAHiddenValueIsNeitherThereNorAbsent(t *testing.T) {
	w := refund(t)
	w.span("finance", "pay", "to finance", server, 50, 51, "card=[hidden]", "url=/pay?token=[hidden]&n=1")
	for _, row := range []string{"card|4111", "card|[hidden]", "url|/pay?token=4111&n=1"} {
		w.fails("holds a secret", "no span of finance", row)
		w.fails("holds a secret", "at least 1 span of finance", row)
		w.fails("holds a secret", "1 span of finance", row)
		assert.NotContains(t, w.judge("no span of finance", row).Message, "4111")
	}
	w.holds("no span of finance", "url|/refund?token=4111&n=1")
}

func TestNothingRestsOnATraceThatMayLackASpan(t *testing.T) {
	fault := func(w *world, id string) {
		w.step(id, 201, 202).Step = &recordv1.Step{Text: "Stepmesh does " + id, Bindings: []*recordv1.Binding{{
			Team: builtin.Team, DefinitionId: id, Arguments: []*stepv1.Argument{{Group: &stepv1.Group{Value: new("finance")}}},
		}}}
	}
	for reason, spoil := range map[string]func(*world){
		"spans may be missing: too many came":            func(w *world) { w.Lost = []string{"too many came"} },
		"the parent of the span mail: send has not come": func(w *world) { w.span("mail", "send", "gone", server, 1, 2) },
		`"Stepmesh does kill" has ended a service`:       func(w *world) { fault(w, builtin.Kill); fault(w, builtin.Revive) },
		`"Stepmesh does pause" has frozen a service`:     func(w *world) { fault(w, builtin.Pause) },
	} {
		w := refund(t)
		spoil(w)
		for _, text := range restingOnAbsence {
			w.fails("Stepmesh cannot tell: ", text)
			w.fails(reason, text)
		}
		w.holds("returns call inventory")
	}

	w := refund(t)
	fault(w, builtin.Pause)
	fault(w, builtin.Revive)
	w.holds("no failed span")
	assert.False(t, w.judge("3 spans of finance").Awaits)
	w.span("finance", "commit", "still open", internal, 1, 2)
	assert.True(t, w.judge("no failed span").Awaits)
	assert.True(t, w.judge("4 spans of finance").Awaits)
	assert.False(t, w.judge("1 span of finance").Awaits)
}

func TestASpanThatWasCutIsNotCounted(t *testing.T) {
	w := refund(t)
	w.span("finance", "INSERT", "POST /refunds", client, 50, 51, "db.query=INSERT INTO refunds…").Cut = "a value is too long"
	w.fails("a span was cut: a value is too long", "3 spans of finance")
	w.fails("a span was cut", "no span of finance", "db.query|INSERT INTO refunds VALUES (1)")
	w.fails("a span was cut", "1 span of finance", "code|201")
	w.holds("no span of finance", "db.query|DELETE FROM refunds")
	w.holds("1 span of finance", "name|POST /refunds", "code|201")
	w.holds("1 span of inventory")
}

func TestStepmeshsOwnSpansAreNotCounted(t *testing.T) {
	w := refund(t)
	w.HasSent = true
	w.span("stepmesh", "first", "attempt", client, 0, 100)
	w.span("stepmesh", "wait after 1 second", "first", internal, 0, 1)
	w.span("stepmesh", "a composite step", "attempt", internal, 0, 100, "stepmesh.status=passed")
	w.span("returns-steps", "request", "handler", client, 2, 98).Span.Failed = true
	w.holds("no failed span")
	w.fails("0 calls", "returns-steps call returns")
	w.fails("0 spans of stepmesh", "at least 1 span of stepmesh")
	w.fails("no component called returns-steps", "no span of returns-steps")

	w.Spans = w.Spans[len(w.Spans)-4:]
	w.fails("no component has sent a span", "no failed span")
}

func TestQuietCountsFromTheLastStepOfATeamOrTheLastWait(t *testing.T) {
	w := newWorld(t)
	w.step("a check", 201, 6200).Tries[0].Sent.Address = ""
	assert.Equal(t, at(200), tracecheck.LastAct(w.Attempt))

	waiting := w.step("a later check", 9200, 9200)
	waiting.Tries[0].Sent.Address = ""
	waiting.Step.Wait = &recordv1.Wait{Kind: &recordv1.Wait_After{After: durationpb.New(3 * time.Second)}}
	waiting.Due = timestamppb.New(at(9200))
	assert.Equal(t, at(9200), tracecheck.LastAct(w.Attempt))
}
