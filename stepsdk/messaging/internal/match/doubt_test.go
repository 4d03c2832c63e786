package match_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

func absent(key string) string { return `{'` + key + `': {'$absent': true}}` }

func TestAFilterMustBeAbleToCompare(t *testing.T) {
	judge(t, "json", []judged{
		{absent(`$[?@.id == \'7\']`), all(`[]`, `[{'id': '8'}, {}]`, `[{'id': null}]`), all(`[{'id': 7}]`, `[{'id': '8'}, {'id': 7}]`)},
		{absent(`$[?1.5 < @.a.b]`), all(`[{'a': {'b': 1}}, {'a': {'b': 'none'}}]`, `[{'a': null}]`), all(`[{'a': {'b': '2'}}]`, `[{'a': {'c': 2}}]`)},
		{absent(`$..[?@.ok == false]`), all(`{'a': [{'ok': true}]}`), all(`{'a': [{'ok': 'false'}]}`, `{'a': [{'fine': false}]}`)},
		{absent(`$[?@.id == 7 || @.id == \'7\']`), all(`[{'id': 8}, {'id': '9'}]`), nil},
		{absent(`$[?@.kind == 1 && (@.of == 7)]`), all(`[{'kind': 2}]`), all(`[{'kind': 1, 'for': 7}]`)},
		{absent(`$[?@.error]`), all(`[{'id': 1}]`), all(`[{'eror': 1}]`)},
		{absent(`$[?match(@.status, \'@.*\')]`), all(`[{'status': 'a'}]`), all(`[{'state': '@'}]`)},
		{absent(`$[?@.l[?@.id == 7]]`), all(`[{'l': [{'id': 8}]}]`), all(`[{'l': [{'id': '7'}]}]`, `[{'l': [{'key': 7}]}]`)},
		{`{'$[?@.status == 1]': {'$length': 0}}`, all(`[{'status': 2}]`), all(`[{'state': 1}]`)},
		{`{'$not': {'$[?@.status == 1]': {'$present': true}}}`, all(`[{'status': 2}]`), all(`[{'state': 1}]`)},
		{`{'$[?@.gone != true]': {'$length': 1}}`, all(`[{'id': 1}]`), all(`[{'gone': 'true'}]`, `[{'Gone': true}]`)},
	})
	judge(t, "xml", []judged{
		{absent(`//i[@status = 1]`), all(`<l/>`, `<l><i status='2'/><i/></l>`), all(`<l><i state='1'/></l>`)},
	})
	e, err := match.Compile(match.Object{{Key: match.Parts{"$[?@.id == ", match.Literal{Value: "7"}, "]"}, Value: object{"$absent": true}}}, "rows")
	require.NoError(t, err)
	assert.ErrorContains(t, e.Check(match.Reply{"rows": decoded(t, `[{'id': 7}]`)}), "compares @.id with a string, and an item's has the type number")
	assert.ErrorContains(t, e.Check(match.Reply{"rows": decoded(t, `[{'key': '7'}]`)}), `looks at "id", which no item has`)
}

func TestEveryItemMustHaveTheField(t *testing.T) {
	judge(t, "json", []judged{
		{`{'$[*].s': {'$every': 1}}`, all(`[{'s': 1}, {'s': 1}]`), all(`[{'s': 1}, {}]`, `[{'s': 1}, null]`)},
		{`{'$[*].l[*].s': {'$every': 1}}`, all(`[{'l': [{'s': 1}]}, {'l': []}]`), all(`[{'l': [{'s': 1}]}, {}]`)},
		{`{'$[?@.s].s': {'$every': 1}, '$..s': {'$every': 1}, '$[*].s': {'$any': 1}}`, all(`[{'s': 1}, {}]`), nil},
	})
	judge(t, "xml", []judged{
		{`{'//i/s': {'$every': 1}}`, all(`<l><i><s>1</s></i><j/></l>`), all(`<l><i><s>1</s></i><i/></l>`)},
		{`{'/l//s': {'$every': 1}, '//s': {'$every': 1}, 'l/i[s]/s': {'$every': 1}}`, all(`<l><i><s>1</s></i><i/></l>`), nil},
	})
}

func TestAMisnamedFieldIsNotAbsent(t *testing.T) {
	judge(t, "json", []judged{
		{absent(`user.password`), all(`{'user.name': 1}`, `{'user': 'a'}`), all(`{'user': {'password': 1}}`, `{'user': {}}`, `{'User': {}}`)},
		{absent(`l[0]`), nil, all(`{'l': [1]}`)},
		{absent(`emial`), all(`{'name': 1}`), all(`{'email': 1}`)},
		{absent(`userId`), nil, all(`{'user_id': 1}`)},
		{absent(`$.u.emial`), all(`{'u': {}, 'email': 1}`), all(`{'u': {'email': 1}}`)},
		{absent(`$..emial`), nil, all(`[{'u': {'email': 1}}]`)},
		{`{'emial': {'$not': {'$present': true}}}`, all(`{}`), all(`{'email': 1}`)},
		{`{'$not': {'emial': {'$present': true}}}`, all(`{}`), all(`{'email': 1}`)},
		{`{'id': {'$absent': true}, 'line2': {'$absent': true}}`, all(`{'ip': 1, 'line1': 1, 'line': 1}`), nil},
		{`{'data': {'$absent': true}, 'date': {'$present': true}}`, all(`{'date': 1}`), nil},
	})
	judge(t, "headers", []judged{{absent(`Content-Lenght`), nil, all(``)}})
	for _, key := range []string{"u/emial", "/u/emial", "//emial", "u/@emial"} {
		judge(t, "xml", []judged{{absent(key), all(`<u><name/></u>`), all(`<u email=''><email/></u>`)}})
	}
	for _, key := range []any{match.Literal{Value: "anna"}, match.Parts{"$[", match.Literal{Value: "anna"}, "]"}} {
		assert.Empty(t, difference(t, object{"json": match.Object{{Key: key, Value: object{"$absent": true}}}}, `{'anne': 1}`))
	}
}

func TestNotDoubtsAPatternThatIsFoundInPart(t *testing.T) {
	judge(t, "text", []judged{
		{`{'$not': {'$matches': 'failed'}}`, all(`paid`), all(`failed`, `it failed today`)},
		{`{'$not': {'$matches': '[0-9]*'}}`, all(`abc`), all(`a1`)},
		{`{'$not': {'$matches': '^[0-9]+$'}}`, all(`a1`), all(`1`)},
	})
	judge(t, "json", []judged{{`{'$not': {'$any': {'$matches': 'a.b'}}}`, all(`['b']`), all(`['xa\nb']`)}})
}
