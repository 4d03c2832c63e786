package tracecheck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
)

const (
	task       = "apply_async/tasks.mail"
	unconsumed = "no consumer's span has come for the message"
)

// queued is a refund whose mail is in a queue.
func queued(t *testing.T) *world {
	w := refund(t)
	w.HasSent = true
	w.span("finance", task, "POST /refunds", producer, 50, 55, "messaging.destination=celery")
	return w
}

func (w *world) expectsNoConsumer(name string) {
	step := w.step("expects "+name, 201, 202).GetStep()
	step.Text = `Stepmesh expects no traced consumer of "` + name + `"`
	require.NoError(w.t, plan.New(catalog.New(nil, nil)).Bind(step))
}

func TestNothingRestsOnATraceWithAMessageUnderWay(t *testing.T) {
	w := queued(t)
	for _, text := range []string{
		"no failed span", "no failed span of worker", "no span of worker", "at most 1 span of worker", "3 spans of finance",
		"every span of finance take at most 1s", "returns call inventory before returns calls finance",
	} {
		w.fails("Stepmesh cannot tell: "+unconsumed+` "apply_async/tasks.mail" of finance`, text)
		w.fails(`Stepmesh expects no traced consumer of "apply_async/tasks.mail"`, text)
		assert.True(t, w.judge(text).Awaits, text)
	}
	w.holds("returns call finance")
	assert.False(t, w.judge("no span of finance").Awaits, "no further span can make it hold")

	w.HasSent = false
	for _, text := range []string{"1 span of worker", "at most 1 span of worker", "finance call worker"} {
		w.fails("Note that "+unconsumed, text)
		assert.True(t, w.judge(text).Awaits, text)
	}
}

func TestWhatConsumesAMessage(t *testing.T) {
	for name, add := range map[string]func(*world){
		"a child":              func(w *world) { w.span("worker", "run", task, consumer, 60, 70) },
		"the same component":   func(w *world) { w.span("finance", "run", task, consumer, 60, 70) },
		"a span of no kind":    func(w *world) { w.span("worker", "run", task, internal, 60, 70) },
		"a trace of its own":   func(w *world) { w.span("finance", "run", task, internal, 60, 70).Linked = true },
		"a link in this trace": func(w *world) { w.span("worker", "run", "second", consumer, 60, 70).Links = [][]byte{[]byte(task)} },
		"a child of the client": func(w *world) {
			w.span("finance", "send", task, client, 51, 52)
			w.span("worker", "run", "send", consumer, 60, 70)
		},
		"the outer producer's": func(w *world) {
			w.span("finance", "send", task, producer, 51, 52)
			w.span("worker", "run", task, consumer, 60, 70)
		},
		"the inner producer's": func(w *world) {
			w.span("finance", "send", task, producer, 51, 52)
			w.span("worker", "run", "send", consumer, 60, 70)
		},
		"one sent in a batch": func(w *world) {
			w.span("finance", "send", task, producer, 51, 52).Linked = true
			w.span("worker", "run", task, consumer, 60, 70)
		},
		"a batch of two": func(w *world) {
			w.span("finance", "other", "POST /refunds", producer, 56, 57)
			batch := w.span("worker", "run", task, consumer, 60, 70)
			batch.Linked = true
			batch.Links = [][]byte{[]byte(task), []byte("other")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := queued(t)
			add(w)
			w.holds("no failed span")
		})
	}
}

func TestWhatLeavesAMessageUnderWay(t *testing.T) {
	for name, add := range map[string]func(*world){
		"the broker's client": func(w *world) { w.span("finance", "LPUSH", task, client, 51, 52) },
		"the broker": func(w *world) {
			w.span("finance", "send", task, client, 51, 53)
			w.span("broker", "put", "send", server, 52, 53)
		},
		"a batch's sender":   func(w *world) { w.span("finance", "send", task, client, 51, 52).Linked = true },
		"a send that failed": func(w *world) { w.span("finance", "send", task, producer, 51, 52).Span.Failed = true },
		"the next task": func(w *world) {
			w.span("worker", "run", task, consumer, 60, 70)
			w.span("worker", "retry", "run", producer, 61, 62)
		},
		"a step's message": func(w *world) {
			w.span("worker", "run", task, consumer, 60, 70)
			w.handler(0, "send", "handler", producer, 5, 6)
		},
		"one of two": func(w *world) {
			w.span("finance", "one", task, producer, 51, 52)
			w.span("finance", "two", task, producer, 53, 54)
			w.span("worker", "run", "one", consumer, 60, 70)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := queued(t)
			add(w)
			w.fails(unconsumed, "no failed span of inventory")
		})
	}
}

func TestAMessageThatWasNotSentNeedsNoConsumer(t *testing.T) {
	w := queued(t)
	w.Spans[len(w.Spans)-1].Span.Failed = true
	w.holds("no span of worker")
}

func TestAStepSaysThatAMessageHasNoTracedConsumer(t *testing.T) {
	for _, name := range []string{task, "celery"} {
		w := queued(t)
		w.span("finance", "send", task, producer, 51, 52)
		w.expectsNoConsumer("audit")
		w.fails(unconsumed, "no failed span")
		w.expectsNoConsumer(name)
		w.holds("no failed span")

		w.span("finance", "publish letters", "POST /refunds", producer, 56, 57, "messaging.destination.name=letters")
		w.fails(`"publish letters" of finance`, "no failed span")
		w.expectsNoConsumer("letters")
		w.holds("no failed span")
	}
}
