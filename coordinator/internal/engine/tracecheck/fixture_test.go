package tracecheck_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/tracecheck"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	internal = iota + 1
	server
	client
	producer
	consumer
)

// origin is no whole millisecond, as the times of most SDKs are not.
var origin = time.Date(2027, 1, 1, 12, 0, 0, 1000, time.UTC)

func at(ms int) time.Time { return origin.Add(time.Duration(ms) * time.Millisecond) }

// world builds evidence. Its times are in milliseconds.
type world struct {
	tracecheck.Evidence
	t *testing.T
}

// newWorld has two steps, "first" from 0 to 100 and "second" from 101 to 200.
func newWorld(t *testing.T) *world {
	w := &world{t: t, Evidence: tracecheck.Evidence{Attempt: &recordv1.Attempt{Started: timestamppb.New(origin)}}}
	w.step("first", 0, 100)
	w.step("second", 101, 200)
	return w
}

func (w *world) step(id string, from, to int) *recordv1.StepRecord {
	step := &recordv1.StepRecord{Step: &recordv1.Step{}, Tries: []*recordv1.Try{{
		Sent: &recordv1.Sent{SpanId: []byte(id), Address: "127.0.0.1:1"}, Started: timestamppb.New(at(from)), Ended: timestamppb.New(at(to)),
		Result: &stepv1.Result{Evidence: &stepv1.Evidence{}},
	}}}
	w.Attempt.Steps = append(w.Attempt.Steps, step)
	return step
}

func newSpan(id, parent string, kind uint32, from, to int) *stepv1.Span {
	return &stepv1.Span{
		Id: []byte(id), ParentId: []byte(parent), Name: id, Kind: kind,
		StartUnixNano: uint64(at(from).UnixNano()), EndUnixNano: uint64(at(to).UnixNano()), TextAttributes: map[string]string{},
	}
}

// handler adds a span of the handler of the step at a position.
func (w *world) handler(position int, id, parent string, kind uint32, from, to int) *stepv1.Span {
	span := newSpan(id, parent, kind, from, to)
	evidence := w.Attempt.GetSteps()[position].GetTries()[0].GetResult().GetEvidence()
	evidence.Spans = append(evidence.Spans, span)
	return span
}

// span adds one of a component, whose name is its id. Its attributes are KEY=VALUE.
func (w *world) span(component, id, parent string, kind uint32, from, to int, attributes ...string) *recordv1.ComponentSpan {
	sent := &recordv1.ComponentSpan{Service: component, Span: newSpan(id, parent, kind, from, to)}
	for _, attribute := range attributes {
		key, value, _ := strings.Cut(attribute, "=")
		sent.Span.TextAttributes[key] = value
	}
	w.Spans = append(w.Spans, sent)
	return sent
}

// judge reads a sentence after "Stepmesh sees", with rows whose cells are parted by |.
func (w *world) judge(text string, rows ...string) tracecheck.Verdict {
	step := &recordv1.Step{Text: "Stepmesh sees " + text}
	if rows != nil {
		step.Text += " with:"
		step.Table = &stepv1.Table{}
	}
	for _, row := range rows {
		step.Table.Rows = append(step.Table.Rows, &stepv1.Row{Cells: strings.Split(row, "|")})
	}
	require.NoError(w.t, plan.New(catalog.New(nil, nil)).Bind(step))
	owner := plan.Owner(step)
	check, err := builtin.ReadCheck(owner.GetDefinitionId(), &stepv1.Step{Arguments: owner.GetArguments(), Table: step.GetTable()})
	require.NoError(w.t, err, text)
	return tracecheck.Judge(check, w.Evidence)
}

func (w *world) holds(text string, rows ...string) {
	w.t.Helper()
	verdict := w.judge(text, rows...)
	assert.True(w.t, verdict.Holds, "%s %q: %s", text, rows, verdict.Message)
}

func (w *world) fails(message, text string, rows ...string) {
	w.t.Helper()
	verdict := w.judge(text, rows...)
	assert.False(w.t, verdict.Holds, "%s %q", text, rows)
	assert.Contains(w.t, verdict.Message, message, "%s %q", text, rows)
}

// refund is a return that restocks a shelf, and then asks for a refund.
func refund(t *testing.T) *world {
	w := newWorld(t)
	w.handler(0, "handler", "first", internal, 1, 99)
	w.handler(0, "request", "handler", client, 2, 98)
	w.span("returns", "POST /returns", "request", server, 3, 97, "code=201")
	w.span("returns", "to inventory", "POST /returns", client, 10, 30)
	w.span("inventory", "POST /shelves/{id}", "to inventory", server, 11, 29, "code=200")
	w.span("returns", "to finance", "POST /returns", client, 40, 90)
	w.span("finance", "POST /refunds", "to finance", server, 41, 89, "code=201", "amount=80.5", "urgent=true")
	w.span("finance", "SELECT", "POST /refunds", client, 42, 44, "db.system=postgresql")
	return w
}
