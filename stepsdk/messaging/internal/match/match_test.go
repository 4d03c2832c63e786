package match_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

var callParts = []string{"status", "headers", "json", "xml", "text"}

type object = map[string]any

// decoded reads JSON that is written with single quotes.
func decoded(t testing.TB, text string) any {
	t.Helper()
	value, err := match.DecodeJSON([]byte(strings.ReplaceAll(text, "'", `"`)))
	require.NoError(t, err, text)
	return value
}

func replyOf(body string) match.Reply {
	reply := match.Reply{"status": json.Number("200"), "headers": match.Headers{"Content-Length": {"12"}, "Vary": {"a", "b"}}}
	reply.SetBody([]byte(strings.ReplaceAll(body, "'", `"`)), "")
	return reply
}

// difference is empty for a reply that is as expected.
func difference(t *testing.T, expected any, body string) string {
	t.Helper()
	e, err := match.Compile(expected, callParts...)
	require.NoError(t, err, expected)
	err = e.Check(replyOf(body))
	if err == nil {
		return ""
	}
	require.NotEmpty(t, err.Error(), expected)
	return err.Error()
}

type judged struct {
	expected     string
	passes, fail []string
}

func judge(t *testing.T, part string, cases []judged) {
	t.Helper()
	for _, c := range cases {
		expected := object{part: decoded(t, c.expected)}
		for _, body := range c.passes {
			assert.Empty(t, difference(t, expected, body), "%s against %s", c.expected, body)
		}
		for _, body := range c.fail {
			assert.NotEmpty(t, difference(t, expected, body), "%s against %s", c.expected, body)
		}
	}
}

func all(bodies ...string) []string { return bodies }

func TestValues(t *testing.T) {
	judge(t, "json", []judged{
		{`{'a': 1}`, all(`{'a': 1, 'b': 2}`, `{'a': 1.0}`, `{'a': 10e-1}`, "\uFEFF{'a': 1}\r\n"), all(`{'a': '1'}`, `{'a': true}`, `{'A': 1}`, `[{'a': 1}]`, `{'a': [1]}`, `null`)},
		{`{'a': 1}`, nil, all(`{'a': 2, 'a': 1}`, `{'a': 1, 'a': 2}`, `{'a': 1} {'a': 2}`, `{'a': 1`, `{'a': 1]`, `{'a': 1,}`, ``, `<a>1</a>`)},
		{`9007199254740993`, all(`9007199254740993.00`), all(`9007199254740992`)},
		{`1e999999999`, all(`10e999999998`), all(`1e999999998`, `1e99999999999999999999999`)},
		{`0`, all(`-0.0`), all(`1e-400`, `false`, `null`, `''`)},
		{`{'a': null}`, all(`{'a': null}`), all(`{}`, `{'a': 'null'}`, `{'a': ''}`)},
		{`null`, all(`null`), all(``, `nothing`)},
		{`[1, 2]`, all(`[1, 2]`), all(`[2, 1]`, `[1]`, `[1, 2, 3]`)},
		{`[]`, all(`[]`), all(`[1]`, `{}`, `null`, `''`)},
		{`{'$$ref': 'x'}`, all(`{'$ref': 'x'}`), all(`{'$$ref': 'x'}`)},
	})
}

func TestOperators(t *testing.T) {
	judge(t, "json", []judged{
		{`{'a': {'$present': true}}`, all(`{'a': ''}`, `{'a': false}`, `{'a': []}`), all(`{}`, `{'a': null}`)},
		{`{'a': {'$absent': true}}`, all(`{}`), all(`{'a': null}`, `[]`, `'a'`, `null`, ``, `oops`)},
		{`{'$type': 'integer'}`, all(`5`, `5.0`, `1e3`, `0`), all(`5.5`, `'5'`)},
		{`{'$type': 'string'}`, all(`''`), all(`5`, `null`, `words`)},
		{`{'$contains': 'aid'}`, all(`'paid'`, `['aid']`), all(`['paid']`, `{'aid': 1}`, `'AID'`)},
		{`{'$contains': [1, 1]}`, all(`[1, 2, 1]`), all(`[1, 2]`, `11`)},
		{`{'$contains': {'a': 1}}`, all(`[2, {'a': 1, 'b': 2}]`), all(`{'a': 1}`, `'a'`, `[]`)},
		{`{'$matches': 'paid|sent'}`, all(`'paid'`), all(`'unpaid'`, `'paid\n'`, `'paid for'`, `['paid']`)},
		{`{'$length': 2}`, all(`[1, 2]`, `'é€'`, `{'a': 1, 'b': 2}`), all(`12`, `[1]`, `null`)},
		{`{'$length': {'$lt': 1}}`, all(`[]`), all(`null`, `0`)},
		{`{'$gt': 0.1, '$lte': 20}`, all(`20`, `0.10000000000000000001`), all(`0.1`, `20.00000000000000000001`, `'5'`, `null`, `-5`)},
		{`{'$gte': '9.50'}`, all(`'10.00'`), all(`10`, `'9'`, `'many'`)},
		{`{'$lt': '2030-01-01T12:00:00Z'}`, all(`'2030-01-01T12:59:00+01:00'`), all(`'2030-01-01T11:00:00-01:00'`, `'1999'`, `''`)},
		{`{'$oneOf': [1, 'a', null]}`, all(`1`, `'a'`, `null`), all(`'1'`, `[1]`)},
		{`{'$any': {'a': 1}}`, all(`[{}, {'a': 1}]`), all(`[]`, `{'a': 1}`)},
		{`{'$every': {'$gt': 0}}`, all(`[1, 2]`), all(`[]`, `[1, 0]`, `1`, `null`)},
		{`{'$unordered': [{'a': 1}, {'a': 1, 'b': 2}]}`, all(`[{'a': 1, 'b': 2}, {'a': 1}]`), all(`[{'a': 1, 'b': 2}, {'a': 2}]`, `[{'a': 1, 'b': 2}, {'a': 1}, 3]`)},
		{`{'$exactly': {'a': [{'b': 1}]}}`, all(`{'a': [{'b': 1}]}`), all(`{'a': [{'b': 1}], 'c': null}`, `{'a': [{'b': 1, 'c': 2}]}`)},
		{`{'$exactly': {}}`, all(`{}`), all(`{'a': 1}`, `[]`)},
	})
}

func TestNotPassesOnlyWhatItCanCompare(t *testing.T) {
	judge(t, "json", []judged{
		{`{'a': {'$not': 5}}`, all(`{'a': 6}`, `{'a': null}`), all(`{'a': 5}`, `{'a': '5'}`, `{}`, `{'a': [5]}`, `oops`)},
		{`{'$not': {'a': {'b': 1}}}`, all(`{'a': {'b': 2}}`), all(`{}`, `{'a': {}}`, `{'a': null}`, `[]`, ``)},
		{`{'a': {'$not': null}}`, all(`{'a': 1}`, `{'a': {}}`), all(`{}`, `{'a': null}`)},
		{`{'a': {'$not': {'$present': true}}}`, all(`{}`, `{'a': null}`), all(`{'a': 1}`, `[]`)},
		{`{'a': {'$not': {'$type': 'string'}}}`, all(`{'a': 1}`), all(`{}`)},
		{`{'$not': {'$contains': 'x'}}`, all(`'y'`, `['y']`, `[]`), all(`5`, `null`, `{'x': 1}`, `[{'x': 1}]`)},
		{`{'$not': {'$contains': 5}}`, all(`[6]`), all(`['5']`)},
		{`{'$not': {'$any': {'kind': 'refund', 'sum': 5}}}`, all(`[]`, `[{'kind': 'note'}]`), all(`[{'kind': 'refund'}]`, `[{'type': 'refund'}]`, `{}`)},
		{`{'$not': {'$every': 1}}`, all(`[1, 2]`), all(`[]`)},
		{`{'$not': {'$gt': 1}}`, all(`1`), all(`'0'`, `null`)},
	})
}

func TestPaths(t *testing.T) {
	const lines = `{'l': [{'id': 9007199254740992, 's': 'a'}, {'id': 9007199254740993, 's': 'b'}]}`
	judge(t, "json", []judged{
		{`{'$.u.p': {'$absent': true}}`, all(`{'u': {}}`), all(`{}`, `{'u': null}`, `{'u': []}`, `{'u': {'p': null}}`)},
		{`{'$.l[*].p': {'$absent': true}}`, all(lines), all(`{}`, `{'l': []}`, `{'l': [{}, {'p': 1}]}`)},
		{`{'$..p': {'$absent': true}}`, all(lines), all(`5`, `[[{'p': 1}]]`)},
		{`{'$.l[?@.id == 1]': {'$length': 0}}`, all(lines, `{'l': []}`), all(`{}`, `{'l': 5}`)},
		{`{'$.l[?@.id == 9007199254740993].s': 'b'}`, all(lines), all(`{'l': [{'id': 9007199254740992, 's': 'b'}]}`)},
		{`{'$.l[?9007199254740992 < @.id && length(@.s) == 1].id': 9007199254740993}`, all(lines), nil},
		{`{'$.l[*].s': 'a'}`, all(`{'l': [{'s': 'a'}]}`), all(lines, `{'l': [{'s': 'a'}, {'s': 'a'}]}`)},
		{`{'$.l[*].s': ['a', 'b']}`, all(lines), nil},
		{`{'$.l[*].typo': {'$every': 'a'}}`, nil, all(lines)},
		{`{'$.l[*].typo': {'$not': {'$any': 'a'}}}`, nil, all(lines)},
		{`{'$.l[*].s': {'$not': {'$contains': 'x'}}}`, nil, all(lines)},
		{`{'l': {'$[-1].s': 'b'}}`, all(lines), all(`{}`)},
	})
	assert.Empty(t, difference(t, decoded(t, `{'$.l[0].s': 'a'}`), lines))
}

func TestXML(t *testing.T) {
	const order = `<n:order xmlns:n='urn:a' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' n:currency='EUR'>` +
		`<n:total>19.90</n:total><line><sku>007</sku></line><line><sku>B</sku></line><note i:nil='true'/></n:order>`
	passing := []string{
		`{'order': {'@currency': 'EUR', 'total': 19.9, 'line': {'$length': 2}, 'note': null, 'gift': {'$absent': true}}}`,
		`{'order/line': [{'sku': '007'}, {'sku': 'B', '/order/total': {'$gt': 19}}]}`,
		`{'count(//line)': 2, '//sku': {'$any': 'B'}, '/order/line[1]': {'.//sku': '007'}}`,
	}
	for _, expected := range passing {
		judge(t, "xml", []judged{{expected, all(order), all(`{}`, `<order>`, `<other/>`, ``)}})
	}
	for _, expected := range []string{
		`{'//sku': '007'}`, `{'order/total': '19.9'}`, `{'odrer/gift': {'$absent': true}}`, `{'odrer': {'gift': {'$absent': true}}}`,
		`{'order/note': {'$present': true}}`, `{'//typo': {'$every': 1}}`, `{'order/typo': {'$not': 1}}`, `{'order/@currency': {'a': {'$absent': true}}}`,
	} {
		judge(t, "xml", []judged{{expected, nil, all(order)}})
	}
	assert.Empty(t, difference(t, object{"/order/total": json.Number("19.9")}, order))
}

func TestHeadersHaveNoCaseAndNoType(t *testing.T) {
	assert.Empty(t, difference(t, decoded(t, `{'headers': {'content-length': 12, 'VARY': 'a, b', 'Age': {'$absent': true}}}`), ""))
	assert.Equal(t, `headers.vary: expected nothing, actual "a, b"`, difference(t, decoded(t, `{'headers': {'vary': {'$absent': true}}}`), ""))
}

func TestACellComparesWithAnyType(t *testing.T) {
	for cell, bodies := range map[match.Text][2][]string{
		"1.50":     {all(`1.5`, `'1.50'`), all(`'1.5'`, `[1.5]`)},
		"true":     {all(`true`, `'true'`), all(`false`, `1`)},
		"":         {all(`''`, `null`), all(`0`, `false`, `[]`, `{}`)},
		`{"a": 1}`: {all(`{'a': 1, 'b': 2}`), all(`{'a': '1'}`)},
	} {
		for _, body := range bodies[0] {
			assert.Empty(t, difference(t, object{"json": cell}, body), body)
		}
		for _, body := range bodies[1] {
			assert.NotEmpty(t, difference(t, object{"json": cell}, body), body)
		}
	}
	assert.NotEmpty(t, difference(t, object{"json": object{"typo": match.Text("")}}, `{}`))
}

func TestAValueIsNeverAnOperatorAPathOrAPattern(t *testing.T) {
	value := func(v any) match.Literal { return match.Literal{Value: v} }
	for _, c := range []struct {
		expected     any
		passes, fail string
	}{
		{value(object{"$present": true}), `{'$present': true}`, `5`},
		{value(object{"$.a": true}), `{'$.a': true}`, `{'a': true}`},
		{value(object{}), `{}`, `{'a': 1}`},
		{object{"$unordered": value([]any{object{"$present": true}})}, `[{'$present': true}]`, `[5]`},
		{object{"$contains": value([]any{object{"$present": true}})}, `[{'$present': true}]`, `[5]`},
		{object{"$matches": match.Parts{`\d `, value("a.c|.*")}}, `'1 a.c|.*'`, `'1 abc'`},
		{object{"$matches": value(".+")}, `'.+'`, `'a'`},
		{match.Object{{Key: value("$absent"), Value: true}}, `{'$absent': true}`, `{}`},
		{match.Object{{Key: match.Parts{"$[?@.a == ", value(`x" || @.b || "`), "].b"}, Value: true}}, `[{'a': 'x\' || @.b || \'', 'b': true}]`, `[{'a': 'y', 'b': true}]`},
	} {
		assert.Empty(t, difference(t, object{"json": c.expected}, c.passes))
		assert.NotEmpty(t, difference(t, object{"json": c.expected}, c.fail))
	}
	path := match.Object{{Key: match.Parts{"//a[. = ", value(`' or "1" or '`), "]"}, Value: object{"$present": true}}}
	assert.Empty(t, difference(t, path, `<a>&apos; or "1" or &apos;</a>`))
	assert.NotEmpty(t, difference(t, path, `<a>b</a>`))
}

func TestWhatCannotFailIsRefused(t *testing.T) {
	for written, message := range map[string]string{
		`null`:                                      "say what to check",
		`{}`:                                        "say what to check",
		`{'stauts': 200}`:                           "did you mean status?",
		`{'status': null}`:                          "status: it has no value",
		`{'status': {'$present': true}}`:            "cannot fail",
		`{'json': {'a': [1, {}]}}`:                  "json: a: 1: {} cannot fail",
		`{'json': {'$contians': 'a'}}`:              "did you mean $contains?",
		`{'json': {'$ref': 'a'}}`:                   "written $$ref",
		`{'json': {'$contains': ''}}`:               "cannot fail",
		`{'json': {'$contains': []}}`:               "cannot fail",
		`{'json': {'$contains': ['a', '']}}`:        "cannot fail",
		`{'json': {'$matches': '.*'}}`:              "cannot fail",
		`{'json': {'$matches': 'a)|(b'}}`:           "error parsing regexp",
		`{'json': {'$length': {'$gte': 0}}}`:        "checks nothing",
		`{'json': {'$length': {'$gt': -1}}}`:        "whole number",
		`{'json': {'$length': {'$present': true}}}`: "a length is checked",
		`{'json': {'$present': false}}`:             "only true",
		`{'json': {'$absent': null}}`:               "only true",
		`{'json': {'$absent': true, 'a': 1}}`:       "stands alone",
		`{'json': {'$every': {}}}`:                  "cannot fail",
		`{'json': {'$gt': 'abc'}}`:                  "takes a number",
		`{'json': {'$type': 'strnig'}}`:             "did you mean string?",
		`{'json': {'$oneOf': [{'$absent': true}]}}`: "single values",
		`{'$.a[': 1}`:                               "jsonpath",
		`{'/soap:Envelope': {'$absent': true}}`:     "no prefix",
		`{'xml': {'$exactly': {'a': 1}}}`:           "as a whole",
	} {
		_, err := match.Compile(decoded(t, written), callParts...)
		assert.ErrorContains(t, err, message, written)
		assert.ErrorAs(t, err, new(*match.Error))
	}
	for _, operator := range []string{"$contains", "$matches", "$not"} {
		for _, empty := range []any{match.Literal{Value: ""}, match.Text(" "), match.Parts{"id ", match.Literal{Value: ""}}} {
			_, err := match.Compile(object{"text": object{operator: empty}}, callParts...)
			assert.ErrorContains(t, err, "a value in it is empty", operator)
		}
	}
	_, err := match.Compile(match.Object{{Key: match.Parts{"$[?@.a == '", match.Unknown{}, "']"}, Value: true}}, callParts...)
	assert.ErrorContains(t, err, "its own quotes")
}

func TestAnUnknownValueFitsEverywhereAndNeverPasses(t *testing.T) {
	for operator := range strings.FieldsSeq("a $present $type $contains $matches $length $gt $oneOf $any $every $unordered $exactly $not") {
		e, err := match.Compile(object{"json": object{operator: match.Unknown{}}}, callParts...)
		require.NoError(t, err, operator)
		assert.ErrorContains(t, e.Check(replyOf(`1`)), "lacks the values")
	}
	_, err := match.Compile(object{"text": object{"$matches": match.Parts{"(", match.Unknown{}}}}, callParts...)
	assert.ErrorContains(t, err, "missing closing )")
}

func TestADifferenceIsShortAndHasItsPath(t *testing.T) {
	expected := decoded(t, `{'status': 201, 'json': {'a': [{'b': 5}], 'c': {'$any': {'d': 1, 'e': 2}}, 'f': {'$length': 1}}, '$.g': {'$not': 1}}`)
	assert.Equal(t, `$.g: $not needs a value that it can compare
$.g: expected 1, actual nothing
json.a[0].b: expected 5, actual "5"
json.c: no item fits, among 2 items
json.c[1].e: expected 2, actual 3
json.f (its length): expected 1, actual 0
status: expected 201, actual 200`, difference(t, expected, `{'a': [{'b': '5'}], 'c': [{}, {'d': 1, 'e': 3}], 'f': []}`))

	assert.Equal(t, `text: expected "a", actual "the token is"… (513 characters)`, difference(t, object{"text": "a"}, "the token is "+strings.Repeat("s", 500)))
	many := difference(t, decoded(t, `{'json': {'$every': 1}}`), "["+strings.Repeat("2,", 99)+"2]")
	assert.Equal(t, 20, strings.Count(many, "\n"))
	assert.Contains(t, many, "and 80 more differences")
}

func TestADifferenceShowsNoCredential(t *testing.T) {
	expected := decoded(t, `{'json': {'password': {'$absent': true}, 'secret': {'value': 'mine'}, 'token': {'$present': true}, 'token_type': 'a'}}`)
	shown := difference(t, expected, `{'password': 'hunter 2', 'secret': {'value': 1234}, 'token_type': 'b'}`)
	assert.Equal(t, `at json.password, expected nothing, actual [hidden]
at json.secret.value, expected [hidden], actual [hidden]
at json.token, expected a value, actual nothing
json.token_type: expected "a", actual "b"`, shown)
	assert.Equal(t, shown, new(mask.Masker).Text(shown))
}

func TestLimits(t *testing.T) {
	anyList := decoded(t, `{'json': {'$type': 'array'}}`)
	assert.Empty(t, difference(t, anyList, strings.Repeat("[", 100)+strings.Repeat("]", 100)))
	assert.Contains(t, difference(t, anyList, strings.Repeat("[", 101)+strings.Repeat("]", 101)), "limit of 100 levels")
	assert.Contains(t, difference(t, anyList, "["+strings.Repeat("[],", 1_000_000)+"1]"), "limit of 1000000 values")

	var wanted, texts []any
	long := strings.Repeat("b", 1<<20)
	for range 100 {
		wanted = append(wanted, "a")
		texts = append(texts, long)
	}
	e, err := match.CompileValue(object{"$not": object{"$unordered": wanted}})
	require.NoError(t, err)
	assert.ErrorContains(t, e.CheckValue("", texts), "limit of 20000000 comparisons")
}
