package messaging_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging"
)

func checks(lines ...string) []string {
	added := "checks:\n"
	for _, line := range lines {
		added += "  " + line + "\n"
	}
	return []string{"checks:\n", added}
}

func TestACheckMayHaveOperators(t *testing.T) {
	edits := checks(
		`"it is between {low:int} and {high:float}": {number: {$gte: <low>, $lte: <high>}}`,
		`"it mentions {part:string}": {number: {$contains: <part>}}`,
		`it has a good part: {number: {parts: {$any: {good: true}}}}`,
		`it has no number: {number: {$absent: true}}`,
	)
	s := received(t, `{"number": 20.5}`, edits...)
	s.Step("it is between 10 and 20.5")
	fails(t, s.Try("it is between 10 and 20.49"), "number: expected at most 20.49, actual 20.5\nin \"Receipt\", which Buyer received")
	fails(t, s.Try("it has no number"), "expected nothing")

	s = received(t, `{"number": "15"}`, edits...)
	s.Step(`it mentions "5"`)
	fails(t, s.Try("it is between 10 and 20"), `actual "15"`)
	fails(t, s.Try(`it mentions ""`), "a value in it is empty")

	received(t, `{"number": {"parts": [{}, {"good": true}]}}`, edits...).Step("it has a good part")
	received(t, `{"number": null}`, edits...).Step("it has no number")
	for _, body := range []string{`<html>`, `{"number": 1, "number": null}`, `{} {"number": 1}`} {
		fails(t, received(t, body, edits...).Try("it has no number"), "the body cannot be read as JSON")
	}
}

func TestOperatorsTakeAFieldWithRowsAsAList(t *testing.T) {
	b := newBench(t, accepting, checks(`"each count is over {n:int}": {count: {$every: {$gt: <n>}}}`, `it has both: {item: {$unordered: [bolt, nut]}}`)...)
	s := b.scenario("soap11")
	s.Step(`the reference is "R-1"`)
	b.callLater("/orders", order(`<o:line><c:item>nut</c:item><c:count>2</c:count></o:line><o:line><c:item>bolt</c:item><c:count>10</c:count></o:line>`))
	s.Step(supplierOrder)
	s.Step("each count is over 1")
	s.Step("it has both")
	fails(t, s.Try("each count is over 2"), `count[0]: expected more than 2, actual "2"`)

	b.callLater("/orders", order(""))
	s.Step(supplierOrder)
	fails(t, s.Try("each count is over 1"), "for $every to check")
}

func TestAListedFieldComparesWithAnyType(t *testing.T) {
	edits := checks("it costs {float}: number")
	received(t, `{"number": "1.50"}`, edits...).Step("it costs 1.5")
	received(t, `{"number": 15}`, edits...).Step(`it has the number "15"`)
	received(t, `{"number": [1]}`, edits...).Step(`it has the number "[1]"`)
	fails(t, received(t, `oops`).Try("it has the lines:", stepsdk.Table{{"number"}, {""}}), "cannot be read as JSON")
}

func TestACheckThatCannotFailStopsStartUp(t *testing.T) {
	for line, message := range map[string]string{
		`it is: {}`:                                 "names no field",
		`it is: {number: {}}`:                       "cannot fail",
		`it is: {number: }`:                         "has no value",
		"it is:\n    number:\n      $not:":          "the value is missing",
		`it is: {numbr: 1}`:                         `no message has the field "numbr"`,
		`it is: {number: {$greater: 1}}`:            "no such operator",
		`"it is {int}": {number: 1}`:                "needs a name",
		`"it is {n:int}": {number: 1}`:              "no field uses <n>",
		`it is: {number: "${session.n}"}`:           "give it a parameter",
		`"it is {n:colour}": {number: {$not: <n>}}`: "colour",
	} {
		_, err := messaging.Load(edited(t, checks(line)...))
		assert.ErrorContains(t, err, message, line)
		assert.ErrorContains(t, err, "mapping.yaml:1", line)
	}
}
