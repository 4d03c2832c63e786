package match_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

func holds(t *testing.T, expected, actual any) bool {
	e, err := match.CompileValue(expected)
	require.NoError(t, err)
	return e.CheckValue("", actual) == nil
}

func TestNumbersAreOrderedAsFractionsAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	number := func() (json.Number, *big.Rat) {
		text := pick("", "-") + pick("0", "1", "10", "9007199254740992", "9007199254740993") +
			pick("", ".0", ".1", ".01", ".10", ".10000000000000000001") + pick("", "e1", "e-1", "e+2", "e-400")
		exact, _ := new(big.Rat).SetString(text)
		return json.Number(text), exact
	}
	for range 3000 {
		a, exactA := number()
		b, exactB := number()
		require.Equal(t, exactA.Cmp(exactB) == 0, holds(t, b, a), "%s = %s", a, b)
		require.Equal(t, exactA.Cmp(exactB) < 0, holds(t, object{"$lt": b}, a), "%s < %s", a, b)
		filter := object{fmt.Sprintf("$[?@ < %s]", b): object{"$present": true}}
		require.Equal(t, exactA.Cmp(exactB) < 0, holds(t, filter, []any{a}), "%s < %s in a filter", a, b)
	}
}

func TestOrderIsIgnoredExactlyWhenSomeOrderFits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	item := func() any { return json.Number(fmt.Sprint(random.IntN(5))) }
	var someOrderFits func(expected, actual []any) bool
	someOrderFits = func(expected, actual []any) bool {
		for i := range actual {
			if len(expected) > 0 && holds(t, expected[0], actual[i]) && someOrderFits(expected[1:], slices.Delete(slices.Clone(actual), i, i+1)) {
				return true
			}
		}
		return len(expected) == 0
	}
	passed := 0
	for range 1000 {
		var expected, actual []any
		for range 1 + random.IntN(5) {
			expected = append(expected, object{"$oneOf": []any{item(), item(), item()}})
			actual = append(actual, item())
		}
		fits := someOrderFits(expected, actual)
		require.Equal(t, fits, holds(t, object{"$unordered": expected}, actual), "%v against %v", expected, actual)
		require.Equal(t, !fits, holds(t, object{"$not": object{"$unordered": expected}}, actual))
		actual = append(actual, item(), item())
		require.Equal(t, someOrderFits(expected, actual), holds(t, object{"$contains": expected}, actual))
		if fits {
			passed++
		}
	}
	require.InDelta(t, 500, passed, 300)
}

func randomValue(random *rand.Rand, depth int) any {
	leaves := []any{nil, true, "", "1", json.Number("1"), []any{}, object{}}
	kind := random.IntN(3)
	if depth == 0 || kind == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	if kind == 1 {
		return []any{randomValue(random, depth-1)}
	}
	keys := []string{"a", "$not", "$.a"}
	return object{keys[random.IntN(3)]: randomValue(random, depth-1), keys[random.IntN(3)]: randomValue(random, depth-1)}
}

func TestAWholeValueMatchesOnlyItself(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		a := randomValue(random, 2)
		b := randomValue(random, 2)
		whole := object{"$exactly": match.Literal{Value: a}}
		require.True(t, holds(t, whole, a), "%#v", a)
		require.Equal(t, asJSON(a) == asJSON(b), holds(t, whole, b), "%#v against %#v", a, b)
		require.False(t, holds(t, whole, b) && holds(t, object{"$not": whole}, b))
	}
}

func asJSON(value any) string {
	written, _ := json.Marshal(value)
	return string(written)
}
