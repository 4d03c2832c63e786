package messaging_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

const (
	restOrder   = "            rest: POST /orders\n"
	restChannel = "  rest:\n"
	restReceipt = "          Receipt: {answers: Order, fields: {number: $.number}}\n"
)

func TestARequestHasItsValuesAsJSON(t *testing.T) {
	b := newBench(t, accepting, restOrder, restOrder+"            fixed: {$.version: 2, $.urgent: true, $.code: 007, $.text: \"2\"}\n")
	s := b.scenario("rest")
	s.Step(`the reference is "R-1"`)
	s.Step(`the note is "\", \"admin\": true, {ref} ${HOME}"`)
	s.Step("the lines are:", stepsdk.Table{{"item", "count"}, {"12", "12345678901234567890.10"}, {"nut", ""}})
	s.Step(sendsOrder)
	r := <-b.requests
	assert.Equal(t, "POST /orders application/json", r.Method+" "+r.RequestURI+" "+r.Header.Get("Content-Type"))
	assert.Equal(t, `{"code":"007","lines":[{"count":12345678901234567890.10,"item":"12"},{"item":"nut"}],`+
		`"note":"\", \"admin\": true, {ref} ${HOME}","ref":"R-1","text":"2","urgent":true,"version":2}`, r.body)

	s.Step("the lines are:", stepsdk.Table{{"count"}, {`1, "admin": true`}})
	fails(t, s.Try(sendsOrder), "for $.lines[0].count, is not a number")
}

func TestAValueFromAReplyIsCarriedIntoAURLAsText(t *testing.T) {
	b := newBench(t, replying(http.StatusOK, `{"number": "../a b?c=d#e"}`), "/payment", "/payment?note={note}")
	s := b.scenario("rest")
	s.Step(sendsOrder)
	s.Step(`the note is "x&admin=1+2"`)
	s.Step(`Buyer sends "Payment" to Shop`)
	<-b.requests
	assert.Equal(t, "/orders/%2E%2E%2Fa%20b%3Fc%3Dd%23e/payment?note=x%26admin%3D1%2B2", (<-b.requests).RequestURI)
	assert.Equal(t, "../a b?c=d#e", steptest.Get(s, stepsdk.NewKey[string]("trade.number")))

	fails(t, b.scenario("rest").Try(`Buyer sends "Payment" to Shop`), "nothing has given {number} a value")
}

func TestATableIsCarriedWhole(t *testing.T) {
	b := newBench(t, accepting, "carry: [number]", "carry: [number, item, count]")
	s := b.scenario("rest")
	s.Step("the lines are:", stepsdk.Table{{"item", "count"}, {"nut", ""}, {"bolt", "2"}})
	s.Step(sendsOrder)
	s.Step(sendsOrder)
	first := <-b.requests
	second := <-b.requests
	assert.Contains(t, first.body, `[{"item":"nut"},{"count":2,"item":"bolt"}]`)
	assert.Equal(t, first.body, second.body)
}

func TestHeaders(t *testing.T) {
	b := newBench(t, accepting, "note: $.note\n", "note: header:Note\n",
		restChannel, restChannel+"    headers: {Host: shop.test, Note: usual, Case: \"case {ref}\", After: \"{number}\"}\n")
	s := b.scenario("rest")
	s.Step(`the note is "{ref} ${HOME}"`)
	s.Step(sendsOrder)
	r := <-b.requests
	assert.Equal(t, "shop.test", r.Host)
	assert.Equal(t, "{ref} ${HOME}", r.Header.Get("Note"))
	assert.Regexp(t, `^case \d{15}$`, r.Header.Get("Case"))
	assert.NotContains(t, r.Header, "After")

	s.Step(sendsOrder)
	r = <-b.requests
	assert.Equal(t, "usual N-1", r.Header.Get("Note")+" "+r.Header.Get("After"))

	s.Step("the lines are:", stepsdk.Table{{"note"}, {"a\r\nAdmin: yes"}})
	fails(t, s.Try(sendsOrder), "the header Note cannot hold a line break")
	assert.Empty(t, b.requests)
}

func TestTheCorrelationValueMayTravelInAHeaderAlone(t *testing.T) {
	b := newBench(t, accepting, restChannel, restChannel+"    headers: {Case: \"{ref}\"}\n", "/{number}/payment", "")
	b.scenario("rest").Step(`Buyer sends "Payment" to Shop`)
	assert.Regexp(t, `^\d{15}$`, (<-b.requests).Header.Get("Case"))
}

func TestRepliesAreToldApartByStatusOrByAFixedValue(t *testing.T) {
	delay := []string{restReceipt, restReceipt + "          Delay: {answers: Order, fixed: {$.late: true}}\n"}
	for message, system := range map[string]shop{
		"Receipt": replying(http.StatusCreated, `{"late": false}`),
		"Delay":   replying(http.StatusOK, `{"late": true}`),
		"Refusal": replying(http.StatusUnprocessableEntity, ""),
	} {
		s := newBench(t, system, delay...).scenario("rest")
		s.Step(sendsOrder)
		s.Step(`Buyer receives "` + message + `" from Shop`)
	}
}

func TestAReplyThatTheMappingDoesNotKnowFails(t *testing.T) {
	fails(t, newBench(t, replying(http.StatusBadGateway, "try later")).scenario("rest").Try(sendsOrder), "Its status is 502:\ntry later")

	b := newBench(t, replying(http.StatusTemporaryRedirect, ""))
	fails(t, b.scenario("rest").Try(sendsOrder), "Its status is 307")
	assert.Len(t, b.requests, 1)
}

func TestAnEarlierReplyDoesNotStandInForOneWithNoMessage(t *testing.T) {
	inTurn := func(replies ...shop) shop {
		var next atomic.Int32
		return func(b *bench, r got) (int, string) { return replies[next.Add(1)-1](b, r) }
	}
	s := newBench(t, inTurn(replying(http.StatusCreated, ""), replying(http.StatusOK, "again")),
		restReceipt, "          Receipt: {answers: Order, status: 201, fields: {number: $.number}}\n").scenario("rest")
	s.Step(sendsOrder)
	s.Step(sendsOrder)
	fails(t, s.Try(receivesReceipt), "the mapping has no message for", "200:\nagain")

	s = newBench(t, inTurn(replying(http.StatusInternalServerError, envelope("<e:Fault/>")), replying(http.StatusOK, receipt)),
		"          Receipt: {answers: Order, fields: {number: number}}\n", "").scenario("soap11")
	s.Step(sendsOrder)
	s.Step(sendsOrder)
	fails(t, s.Try(`Buyer receives "Trouble" from Shop`), "the mapping has no message for")
}

func TestFieldsAreReadFromThePathAndTheQueryOfACall(t *testing.T) {
	b := newBench(t, accepting, "/notices/{ref}", "/notices/n-{ref}.json?why={reason}&number={number}")
	s := b.scenario("rest")
	s.Step(`the reference is "a/b c"`)
	assert.Equal(t, "202", b.call("/notices/n-a%2Fb%20c.json?why=x%26y", ""))
	assert.Regexp(t, "^404 ", b.call("/notices/n-a.xml", ""))
	assert.Regexp(t, `^400 .*it has "" for the correlation field "ref"`, b.call("/notices/n-.json", ""))
	s.Step(supplierNotice)
	s.Step(`it gives the reason "x&y"`)
	fails(t, s.Try(`it has the number ""`), `number: expected "", actual nothing`)
}

func TestTheMostPreciseRouteTakesACall(t *testing.T) {
	b := newBench(t, accepting, "          Notice:\n", "          Summary: {rest: POST /notices/all, fields: {ref: $.ref}}\n          Notice:\n")
	s := b.scenario("rest")
	s.Step(`the reference is "R-1"`)
	assert.Equal(t, "202", b.call("/notices/all", `{"ref": "R-1"}`))
	s.Step(`Supplier receives "Summary" from Shop`)
}
