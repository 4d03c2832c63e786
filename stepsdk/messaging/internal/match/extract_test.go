package match_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

const (
	mail = `{'id': 9007199254740993, 'none': null, 'to': ['a', 'b'], 'text': 'Go to /c/12 or /c/12, not /d/1 or /d/2'}`
	note = `<note id='7'><to>a</to><to>b</to></note>`
)

func extract(t *testing.T, written any, reply match.Reply) (any, error) {
	source, err := match.CompileSource(written, slices.Collect(maps.Keys(reply))...)
	require.NoError(t, err, written)
	return source.Extract(reply)
}

func rows(t *testing.T, text string) match.Reply { return match.Reply{"rows": decoded(t, text)} }

func TestOneValueIsKept(t *testing.T) {
	for _, c := range []struct {
		source any
		reply  match.Reply
		value  any
	}{
		{"$.id", replyOf(mail), json.Number("9007199254740993")},
		{"$.to", replyOf(mail), []any{"a", "b"}},
		{"header:content-length", replyOf(mail), "12"},
		{"status", replyOf(mail), json.Number("200")},
		{`regex:/c/(\d+)`, replyOf(mail), "12"},
		{object{"from": "$.text", "regex": match.Parts{"/", match.Literal{Value: "c"}, `/\d+`}}, replyOf(mail), "/c/12"},
		{"/note/@id", replyOf(note), "7"},
		{"//to[2]", replyOf(note), "b"},
		{"xpath:count(//to)", replyOf(note), json.Number("2")},
		{"column:id", rows(t, `[{'id': 1.10}]`), json.Number("1.10")},
		{"$[1].id", rows(t, `[{'id': 1}, {'id': 2}]`), json.Number("2")},
	} {
		value, err := extract(t, c.source, c.reply)
		require.NoError(t, err, c.source)
		assert.Equal(t, c.value, value, c.source)
	}
}

func TestNothingOrSeveralIsNotKept(t *testing.T) {
	for _, c := range []struct {
		source  string
		reply   match.Reply
		message string
	}{
		{"$.typo", replyOf(mail), "$.typo finds nothing"},
		{"$.none", replyOf(mail), "finds null"},
		{"$.to[*]", replyOf(mail), "finds 2 values"},
		{"$.id", replyOf(note), "cannot be read as JSON"},
		{"header:Vary", replyOf(mail), "finds 2 values"},
		{"header:Age", replyOf(mail), "finds nothing"},
		{`regex:/d/\d`, replyOf(mail), "different values"},
		{`regex:x*y?z*q`, replyOf(mail), "finds nothing"},
		{"//to", replyOf(note), "finds 2 values"},
		{"xpath:string(//typo)", replyOf(note), "finds an empty text"},
		{"column:id", rows(t, `[]`), "actual 0 rows"},
		{"column:id", rows(t, `[{'id': 1}, {'id': 1}]`), "actual 2 rows"},
		{"column:di", rows(t, `[{'id': 1}]`), `no such column; the row is an object with "id"`},
	} {
		_, err := extract(t, c.source, c.reply)
		assert.ErrorContains(t, err, c.message, c.source)
	}
}

func TestASourceThatFindsNothingEverIsRefused(t *testing.T) {
	for _, written := range []any{nil, "", "id", "header:", "column:id", "regex:", "regex:(a)(b)", "$.a[", "/a[", object{}, object{"form": "$.a"}} {
		_, err := match.CompileSource(written, callParts...)
		assert.Error(t, err, written)
	}
}
