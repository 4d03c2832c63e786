package tracecheck_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/tracecheck"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// holeIn takes spans as "PARENT NAME SERVICE [KIND]", below a step and its handler. Those of the service "handler" are in the step's result.
func holeIn(trace string) string {
	evidence := &stepv1.Evidence{Spans: []*stepv1.Span{{Id: []byte("handler"), ParentId: []byte("step")}}}
	var sent []*recordv1.ComponentSpan
	for line := range strings.SplitSeq(trace, ", ") {
		words := append(strings.Fields(line), "")
		kind := map[string]uint32{"server": 2, "client": 3, "producer": 4, "consumer": 5}[words[3]]
		span := &stepv1.Span{ParentId: []byte(words[0]), Id: []byte(words[1]), Name: words[1], Kind: kind}
		if words[2] == "handler" {
			evidence.Spans = append(evidence.Spans, span)
			continue
		}
		sent = append(sent, &recordv1.ComponentSpan{Span: span, Service: words[2], Linked: words[3] == "linked"})
	}
	try := &recordv1.Try{Sent: &recordv1.Sent{SpanId: []byte("step")}, Result: &stepv1.Result{Evidence: evidence}}
	attempt := &recordv1.Attempt{SpanId: []byte("attempt"), Steps: []*recordv1.StepRecord{{Tries: []*recordv1.Try{try}}}}
	return tracecheck.Hole(&recordv1.Scenario{Attempts: []*recordv1.Attempt{attempt}}, sent)
}

func TestTheSpansShowWhatIsMissing(t *testing.T) {
	const unanswered = `has no consumer for the message "send" of front`
	for trace, want := range map[string]string{
		"handler get front server, get call front client, call put back server": "",
		"step get front server, get query front client":                         "",
		"composite step stepmesh, step get front server":                        "",
		"call put back server":                                                  `lacks the parent of the span "put" of back`,
		"handler get front server, call put back server":                        `lacks the parent of the span "put" of back`,

		"handler send front producer": unanswered,
		"handler send front producer, send post front client, post queue broker server":    unanswered,
		"handler one front producer, one run worker consumer, handler send front producer": unanswered,
		"handler one front producer, one run front consumer, run send front producer":      unanswered,
		"handler send handler producer":                                                                              `has no consumer for the message "send" of a step's handler`,
		"handler send handler producer, send run worker consumer":                                                    "",
		"handler send front producer, send run front consumer":                                                       "",
		"handler send front producer, send run front linked":                                                         "",
		"handler send front producer, send run worker":                                                               "",
		"handler send front producer, send publish front producer, publish run worker linked":                        "",
		"handler send front producer, send publish front producer, send run worker consumer":                         "",
		"handler batch front producer, batch one front producer, batch send front producer, one run worker consumer": `has no consumer for the message "batch" of front`,
		"b a front producer, a b front producer, a run worker consumer":                                              "",
	} {
		assert.Equal(t, want, holeIn(trace), trace)
	}
}
