package messaging_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

// passingOn replies to an order with the supplier's answer to it.
func passingOn(b *bench, r got) (int, string) {
	return http.StatusOK, strings.TrimPrefix(b.call("/supplier", r.body), "200 ")
}

func TestEarlyCallsAreKeptInTheirOrder(t *testing.T) {
	b := newBench(t, accepting)
	assert.Equal(t, "202", b.call("/notices/R-1", `{"note": "first"}`))
	assert.Equal(t, "202", b.call("/notices/R-2", `{"note": "another's"}`))
	assert.Equal(t, "202", b.call("/notices/R-1", `{"note": "second"}`))
	s := b.scenario("rest")
	s.Step(`the reference is "R-1"`)
	for _, note := range []string{"first", "second"} {
		s.Step(supplierNotice)
		s.Step(`it has the note "` + note + `"`)
	}
}

func TestTheSystemMayChooseTheCorrelationValue(t *testing.T) {
	b := newBench(t, func(b *bench, _ got) (int, string) {
		b.call("/notices/S-9", `{"note": "before the reply"}`)
		return http.StatusOK, `{"id": "S-9"}`
	}, "PUT /orders/{number}/payment\n        receives: &rest-replies", "PUT /pay\n        receives:\n          Paid: {answers: Payment, fields: {ref: $.id}}\n      Other:\n        sends: {Order: {rest: GET /}}\n        receives: &rest-replies")
	s := b.scenario("rest")
	s.Step(`Buyer sends "Payment" to Shop`)
	s.Step(supplierNotice)
	s.Step(`it has the note "before the reply"`)
}

func TestScenariosUnderWayTogetherGetTheirOwnCalls(t *testing.T) {
	b := newBench(t, passingOn)
	var all []*steptest.Scenario
	for i := range 8 {
		s := b.scenario("rest")
		s.Step(fmt.Sprintf(`the note is "note %d"`, i))
		s.Step(sendsOrder)
		all = append([]*steptest.Scenario{s}, all...)
	}
	t.Run("all", func(t *testing.T) {
		for i, s := range all {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for _, step := range []string{supplierOrder, `it has the note "note #"`, `the number is "N-#"`, supplierReceipt, receivesReceipt, `it has the number "N-#"`} {
					r := s.Try(strings.ReplaceAll(step, "#", fmt.Sprint(len(all)-1-i)))
					assert.Equal(t, steptest.Passed, r.Status, r)
				}
			})
		}
	})
}

func TestARequestWaitsForTheReplyThatBringsItsValue(t *testing.T) {
	b := newBench(t, func(b *bench, r got) (int, string) {
		if r.Method == http.MethodPut {
			return http.StatusOK, ""
		}
		return passingOn(b, r)
	}, "        sends: *rest-replies\n", "        sends: {Receipt: {answers: Order, fixed: {$.number: N-5}}}\n")
	s := b.scenario("rest")
	for _, step := range []string{sendsOrder, supplierOrder, supplierReceipt, `Buyer sends "Payment" to Shop`} {
		s.Step(step)
	}
	<-b.requests
	assert.Equal(t, "/orders/N-5/payment", (<-b.requests).RequestURI)
}

func TestAnOlderCallDoesNotEndASendingStep(t *testing.T) {
	b := newBench(t, func(b *bench, r got) (int, string) {
		if strings.Contains(r.body, "first") {
			return passingOn(b, r)
		}
		return accepting(b, r)
	}, "carry: [number]", "carry: []")
	s, end := b.ending("rest")
	defer end()
	s.Step(`the note is "first"`)
	s.Step(sendsOrder)
	assert.Len(t, s.Step(sendsOrder).Calls, 1, "the step has waited for its reply")
	assert.Len(t, b.requests, 2)
}

func TestParticipantsOfOneCaseUseDifferentChannels(t *testing.T) {
	b := newBench(t, func(b *bench, r got) (int, string) {
		var placed struct{ Ref, Note string }
		_ = json.Unmarshal([]byte(r.body), &placed)
		soap12 := strings.NewReplacer("http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope", "R-1", placed.Ref)
		_, number, _ := strings.Cut(b.call("/orders", soap12.Replace(order("<o:note>"+placed.Note+"</o:note>"))), ":number>")
		number, _, _ = strings.Cut(number, "<")
		return http.StatusOK, `{"number": "` + number + `"}`
	})
	s := b.scenario("mixed")
	for _, step := range []string{`the note is "hello"`, sendsOrder, supplierOrder, `it has the note "hello"`, `the number is "N-3"`, supplierReceipt, receivesReceipt, `it has the number "N-3"`} {
		s.Step(step)
	}
}

func TestACorrelationValueBelongsToOneScenarioAtATime(t *testing.T) {
	b := newBench(t, accepting)
	first, end := b.ending("rest")
	first.Step(`the reference is "R-1"`)
	fails(t, b.scenario("rest").Try(`the reference is "R-1"`), `another scenario that is under way has ref "R-1"`)
	assert.Empty(t, end())

	b.call("/notices/R-1", `{"note": "late, for the first"}`)
	second := b.scenario("rest")
	b.call("/notices/R-1", `{"note": "early, for the second"}`)
	second.Step(`the reference is "R-1"`)
	second.Step(supplierNotice)
	second.Step(`it has the note "early, for the second"`)
}

func TestAScenarioFailsForWhatItLeaves(t *testing.T) {
	for reported, steps := range map[string][]string{
		`no message was sent with the data for ["note"]`:           {`the note is "x"`},
		`Supplier got "Order", which the scenario does not expect`: {sendsOrder},
		`Supplier has not answered "Order"`:                        {sendsOrder, supplierOrder},
	} {
		s, end := newBench(t, passingOn).ending("rest")
		for _, step := range steps {
			s.Step(step)
		}
		said := end()
		assert.Contains(t, said, reported)
		assert.NotContains(t, said, "timeout")
	}
}

func TestTheSystemIsToldWhenNoAnswerWillCome(t *testing.T) {
	b := newBench(t, accepting)
	s, end := b.ending("rest")
	s.Step(`the reference is "R-1"`)
	answer := b.callLater("/supplier", `{"ref": "R-1"}`)
	s.Step(supplierOrder)
	end()
	assert.Equal(t, "410 no scenario will answer this call", <-answer)
}

var impatient = []string{"team: trade\n", "team: trade\ntimeout: 50ms\n"}

func TestACallThatNeverComesSaysWhatCameInstead(t *testing.T) {
	b := newBench(t, accepting, impatient...)
	s, _ := b.ending("rest")
	s.Step(`the reference is "R-1"`)
	b.call("/notices/R-1", "")
	b.call("/suplier", "")
	r := s.Try(supplierOrder)
	assert.Equal(t, steptest.TimedOut, r.Status)
	assert.Regexp(t, `"Order" in the channel rest has not come for ref R-1\nSupplier has got "Notice" in the channel rest\n.*POST "/suplier"`, r.Message)
}
