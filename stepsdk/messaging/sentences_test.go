package messaging_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func received(t *testing.T, reply string, oldAndNew ...string) *steptest.Scenario {
	s := newBench(t, replying(http.StatusOK, reply), oldAndNew...).scenario("rest")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)
	return s
}

func TestAFailedCheckShowsExpectedActualAndTheMessage(t *testing.T) {
	s := received(t, `{"number": "N-1", "other": 5}`)
	r := s.Try(`it has the number "N-2"`)
	fails(t, r)
	assert.Equal(t, `number: expected "N-2", actual "N-1"
in "Receipt", which Buyer received in the channel rest:
{"number": "N-1", "other": 5}`, r.Message)
	fails(t, s.Try(`it has the note "x"`), "note: the mapping gives this message no such field")
}

func TestNumbersAreComparedExactlyBySize(t *testing.T) {
	s := received(t, `{"number": 9007199254740993.50}`, "checks:\n", "checks:\n  it costs {float}: number\n")
	s.Step("it costs 9007199254740993.5")
	fails(t, s.Try("it costs 9007199254740993.51"), `actual "9007199254740993.50"`)
}

func TestAPathThatFindsSeveralValuesEqualsNone(t *testing.T) {
	s := received(t, `{"a": {"number": "N-1"}, "b": {"number": "N-1"}}`, restReceipt, "          Receipt: {answers: Order, fields: {number: $..number}}\n", "        sends: *rest-replies\n", "")
	fails(t, s.Try(`it has the number "N-1"`), `actual 2 values, the first of them "N-1"`)
}

func TestAFieldThatAVersionLacksIsPassedOver(t *testing.T) {
	s := received(t, `{}`, "{number: $.number}", `{number: $.number, note: ""}`)
	assert.Equal(t, []string{`note is not checked: the mapping says that "Receipt" in the channel rest lacks it`}, s.Step(`it has the note "x"`).Log)
}

func TestAChannelSpellsWordsItsOwnWay(t *testing.T) {
	edits := []string{
		restChannel, restChannel + "    values: {note: {true: J, false: N}, number: {first: 01}}\n", "{count: number}", "{note: boolean}",
		"data:\n", "data:\n  it is urgent: note = true\n",
	}
	b := newBench(t, replying(http.StatusOK, `{"number": "01"}`), edits...)
	s := b.scenario("rest")
	s.Step("it is urgent")
	s.Step(sendsOrder)
	assert.Contains(t, (<-b.requests).body, `"note":"J"`)
	s.Step(receivesReceipt)
	s.Step(`it has the number "first"`)

	fails(t, received(t, `{"number": "first"}`, edits...).Try(`it has the number "first"`), `actual "first", which this channel spells "01"`)
}

func TestNamesMayHaveTheSignsOfAnExpression(t *testing.T) {
	b := newBench(t, accepting, "Payment:\n            rest: PUT /orders/{number}/payment", "Pay (now/later) {all}:\n            rest: GET /pay")
	b.scenario("rest").Step(`Buyer sends "Pay (now/later) {all}" to Shop`)
	assert.Equal(t, "/pay", (<-b.requests).RequestURI)
}

func TestAStepOutOfPlaceSaysWhy(t *testing.T) {
	b := newBench(t, accepting)
	fails(t, steptest.New(t, b.Team).Try(sendsOrder), `needs one of the mappings ["mixed" "rest" "soap11" "soap12"]`)
	fails(t, b.scenario("v9").Try(sendsOrder), `has no mapping "v9"`)
	fails(t, b.scenario("soap11").Try(supplierNotice), `gives Supplier the channel "soap11", which does not have this message`)
	fails(t, b.scenario("rest").Try(`it has the note "x"`), "there is no message to check")
	fails(t, b.scenario("rest").Try(receivesReceipt), `Buyer has sent no "Order"`)
	fails(t, b.scenario("rest").Try(supplierReceipt), "Supplier has received none that is still open")
	fails(t, b.scenario("rest").Try(supplierOrder), "the scenario has no ref yet")

	s := b.scenario("rest")
	s.Step("the lines are:", stepsdk.Table{{"itme"}, {"nut"}})
	fails(t, s.Try(sendsOrder), `has no field "itme"`)
	s.Step("the lines are:", stepsdk.Table{{"note"}, {"a"}, {"b"}})
	fails(t, s.Try(sendsOrder), `the field "note" has 2 rows`)
	assert.Empty(t, b.requests)
}

func TestATableMustListTheRowsThatAreEmptyToo(t *testing.T) {
	const nut, bolt, null = `<o:line><c:item>nut</c:item></o:line>`, `<o:line><c:item>bolt</c:item></o:line>`,
		`<o:line xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/>`
	for _, c := range []struct{ mapping, path, body, last string }{
		{"rest", "/supplier", `{"ref": "R-1", "lines": [{"item": "nut"}, null, {"item": "bolt"}]}`, "bolt"},
		{"rest", "/supplier", `{"ref": "R-1", "lines": [{"item": "nut"}, null, {}]}`, ""},
		{"soap11", "/orders", order(nut + null + bolt), "bolt"},
		{"soap11", "/orders", order(nut + null + null), ""},
	} {
		b := newBench(t, accepting)
		s := b.scenario(c.mapping)
		s.Step(`the reference is "R-1"`)
		b.callLater(c.path, c.body)
		s.Step(supplierOrder)
		s.Step("it has the lines:", stepsdk.Table{{"item"}, {"nut"}, {""}, {c.last}})
		fails(t, s.Try("it has the lines:", stepsdk.Table{{"item"}, {"nut"}}), "item, row 3: expected ")
	}
}
