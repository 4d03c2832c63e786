package diagnose

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestIDsTimesAndAmountsAreIgnored(t *testing.T) {
	g := gist{}
	g.learnJSON("order", []byte(`{"id": "abcdefgh", "self": "http://shop/orders/qwertyui", "customerRef": "zxcvbnma", "state": "open"}`))
	for _, pair := range [][2]string{
		{"order ORD-10293 not found", "order ORD-7 not found"},
		{"order abcdefgh of zxcvbnma: GET /orders/qwertyui", "order k3jfhs2a of 77: GET /orders/123"},
		{"account 550e8400-e29b-41d4-a716-446655440000 is locked", "account deadbeef-dead-beef-dead-beefdeadbeef is locked"},
		{"balance is €1,200.50, not -80", "balance is €3, not 12.5"},
		{"1 pair in stock", "12 pairs in stock"},
		{"expired at 2026-06-01T12:00:00.123Z", "expired at 2027-01-31 09:15:00 +0100 CET"},
		{"due Mon, 02 Jan 2026 15:04:05 GMT", "due Thu, 31 Dec 2026 09:00:00 GMT"},
		{"gave up after 1m30s", "gave up after 250ms"},
		{"dial tcp 10.0.0.7:4711: refused", "dial tcp 10.0.12.200:80: refused"},
		{"no mail to noor@shop.example", "no mail to a.b+c@other.example"},
		{"expected: 404 euros", "expected: 500 euros"},
		{"status 409: a refund of 404 euros, or of 500.50", "status 409: a refund of 201 euros, or of 302.10"},
		{"| a |  1 |", "| a | 1000 |"},
	} {
		assert.Equal(t, g.of(pair[0]), g.of(pair[1]))
	}
	for _, pair := range [][2]string{
		{"expected status 200, got 404", "expected status 200, got 500"},
		{"POST /a: 502 Bad Gateway", "POST /a: 503 Bad Gateway"},
		{"failed: ORA-00942", "failed: ORA-01017"},
		{"rejected with E1042", "rejected with E1043"},
		{"error code 17", "error code 18"},
		{"exit status 1", "exit status 137"},
		{"SQLSTATE 23505", "SQLSTATE 40P01"},
		{"GET /v1/orders", "GET /v2/orders"},
		{"LIMIT_1 hit", "LIMIT_2 hit"},
		{`the order is "open"`, `the order is "refunded"`},
		{"the balance is too low", "the balance is too high"},
	} {
		assert.NotEqual(t, g.of(pair[0]), g.of(pair[1]))
	}
}

// span ends when it starts, at the time of its one-letter id. A capital one has failed.
func span(id, parent byte, service, message string) *recordv1.ComponentSpan {
	return &recordv1.ComponentSpan{Service: service, Span: &stepv1.Span{
		Id: []byte{id}, ParentId: []byte{parent}, Name: "in " + service, Kind: 2, Failed: id < 'a', Error: message, StartUnixNano: uint64(id | 32), EndUnixNano: uint64(id | 32),
	}}
}

func failing(pattern, message string) *recordv1.Scenario {
	return &recordv1.Scenario{Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_FAILED, Attempts: []*recordv1.Attempt{{Steps: []*recordv1.StepRecord{{
		Status: recordv1.Status_STATUS_FAILED, Reached: timestamppb.Now(), Step: &recordv1.Step{Bindings: []*recordv1.Binding{{Team: "shop", Pattern: pattern}}},
		Tries: []*recordv1.Try{{Sent: &recordv1.Sent{SpanId: []byte{'0'}}, Result: &stepv1.Result{Message: message, Evidence: &stepv1.Evidence{
			Spans: []*stepv1.Span{span('A', '0', "", message).Span},
		}}}},
	}}}}}
}

func TestTheDeepestFailingSpan(t *testing.T) {
	explain := func(pattern string, spans ...*recordv1.ComponentSpan) *apiv1.Failure {
		return Explain(failing(pattern, "500"), spans)
	}
	chain := func(message string) []*recordv1.ComponentSpan {
		return []*recordv1.ComponentSpan{span('B', 'A', "gateway", ""), span('c', 'B', "orders", ""), span('D', 'c', "cache", "miss"), span('E', 'B', "bank", message)}
	}
	assert.Equal(t, "bank", explain("a", chain("no funds")...).Service, "a failure that came up wins over a deeper one that did not")
	assert.Equal(t, explain("a", chain("lock 1 held")...).Cause, explain("b", chain("lock 22 held")...).Cause, "one fault, met by two steps")
	assert.NotEqual(t, explain("a", chain("no funds")...).Cause, explain("a", chain("no disk")...).Cause, "two faults behind one message")

	swallowed := []*recordv1.ComponentSpan{span('b', 'A', "orders", ""), span('C', 'b', "cache", "miss")}
	assert.Equal(t, "cache", explain("a", swallowed...).Service)
	assert.NotEqual(t, explain("a", swallowed...).Cause, explain("b", swallowed...).Cause, "a failure that every trace has merges nothing")
	assert.Equal(t, "gateway", explain("a", span('B', 'A', "gateway", ""), span('C', 'B', "bank", "busy"), span('d', 'B', "bank", "")).Service, "a retry made up for it")
	assert.Empty(t, explain("a", span('B', 'C', "loop", ""), span('C', 'B', "loop", "")).Service)
}

func TestTheDeepestFailingSpanBehindALink(t *testing.T) {
	consumer := span('Z', 'B', "mailer", "no address")
	consumer.Linked = true
	consumer.TraceId = []byte{0xab}
	spans := []*recordv1.ComponentSpan{span('B', 'A', "gateway", ""), span('C', 'B', "bank", "no funds"), consumer}
	assert.Equal(t, "bank", Explain(failing("a", "500"), spans).Service, "a consumer's failure does not come up")

	consumer.Span.ParentId = []byte{'b'}
	spans = []*recordv1.ComponentSpan{span('b', 'A', "gateway", ""), consumer}
	assert.Equal(t, "mailer", Explain(failing("a", "no mail"), spans).Service)
	rows := Waterfall(failing("a", "no mail"), spans)
	assert.Equal(t, map[string]string{LinkedTrace: "ab"}, rows[3].Attributes)
}

func TestFlakiness(t *testing.T) {
	// From new to old: passed, failed, retried, continued, offline, and F for failed in another build.
	judge := func(results string) bool {
		var all []*apiv1.ScenarioSummary
		for _, r := range results {
			all = append(all, map[rune]*apiv1.ScenarioSummary{
				'p': {Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_PASSED}, 'f': {Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_FAILED}, 'r': {Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_PASSED, Attempts: 2},
				'c': {Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_PASSED, Attempts: 2, Continued: true},
				'o': {Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_OFFLINE}, 'F': {Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status_STATUS_FAILED, Build: 1},
			}[r])
		}
		return History("", all).Flaky
	}
	for results, want := range map[string]bool{"pppp": false, "ppffpp": false, "pfpf": true, "pprp": true, "popop": false, "pFpFp": false, "ppcp": false, "pcpc": true} {
		assert.Equal(t, want, judge(results), results)
	}
}
