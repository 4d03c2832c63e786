package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
)

// sent returns the tests by what their steps get.
func sent(suite *model.Suite) []string {
	var all []string
	for _, test := range suite.Tests {
		all = append(all, strings.Join(suite.Values(test), "/"))
	}
	return all
}

// tableOf reads tests that are written as sent returns them.
func tableOf(t *testing.T, m *model.Model, tests ...string) *model.Table {
	source := "Feature: f\nScenario Outline: o\n* step\nExamples:\n|" + strings.Join(m.Names(), "|") + "|\n"
	for _, test := range tests {
		source += "|" + strings.ReplaceAll(test, "/", "|") + "|\n"
	}
	d, err := gherkin.Parse("old.feature", source)
	require.NoError(t, err)
	table, err := m.Examples(d)
	require.NoError(t, err)
	return table
}

func TestPICTsValuesHaveTheirMeaning(t *testing.T) {
	for source, want := range map[string][]string{
		"Title: Mr,\nAge: 1, 2":               {"Mr/1", "Mr/2", "/1", "/2"},
		"A: x,, y":                            {"x", "", "y"},
		"A, x, y\nB , 1":                      {"x/1", "y/1"},
		"Size, in cm: 1, 2":                   {"1", "2"},
		"A: x, X, x":                          {"x", "X"},
		"A: x (3), y (0), f(x), <none>":       {"x", "y (0)", "f(x)", "<none>"},
		"A: x | y | z\nB: 1, 2, 3, 4":         {"x/1", "y/2", "z/3", "x/4"},
		"A: 9 | nine, 10\n[A] < 10;":          {"9"},
		"A: ~-1, 0\nB: <A>, 1":                {"0/0", "0/1", "-1/0", "-1/1", "0/-1"},
		"A: ~-1, 0, 1\n[A] < 1;":              {"-1", "0"},
		"A: ~1, 2\nB: ~3, 4\nIsPositive();":   {"2/4"},
		"A: ~1, 2\nB: ~3, 4\nIsNegative();":   {"1/4", "2/3"},
		"A-a b: ~1, 2\nIsNegative(\na-A B );": {"1"},
		"$R: y, n\nA: 1, 2\nIF [A] = 1 THEN [$R] = \"y\" ELSE [$R] = \"n\";": {"1/y", "2/n"},
		"A: 1, 2\n$R: y, n\nIF [A] = 1 THEN [$R] <> \"y\";":                  {"1/n", "2/?"},
	} {
		suite := generate(t, "m.pict", source, 0)
		assert.ElementsMatch(t, want, sent(suite), source)
		assert.Len(t, scenarios(t, suite).Scenarios, len(want), source)
	}
}

func TestAWrappedListIsNotTakenForAParameter(t *testing.T) {
	assert.ErrorContains(t, refusal("m.pict", "A: x, y,\n  z, w"), "m.pict:2:1: the line may go on with the list above")
}

func TestTwoParametersWithOnlyNegativeValuesAreRefused(t *testing.T) {
	assert.ErrorContains(t, refusal("m.pict", "A: ~x\nB: ~y"), "two parameters have only negative values")
}

func TestANameThatAPICTModelLacksIsReported(t *testing.T) {
	for rest, want := range map[string]string{
		`[Tpye] = "Single";`:  `the constraint is left out: there is no category "Tpye"; the nearest is "Type"`,
		`IsNegative(Tpye);`:   `the constraint is left out: there is no category "Tpye"`,
		`[Type] <> "Singel";`: `Type has no choice "Singel"; the nearest is "Single"`,
		`{ Tpye, Size } @ 1`:  `the sub-model is left out: there is no category "Tpye"`,
	} {
		suite := generate(t, "m.pict", disks+rest, 3)
		assert.Contains(t, findings(suite.Findings), "m.pict:4: "+want)
		assert.Len(t, suite.Tests, 27, rest)
	}
}

func TestAWeightDecidesOnlyWhatCoverageLeavesOpen(t *testing.T) {
	tests := sent(generate(t, "m.pict", "A: 1, 2, 3, 4, 5\nB: x, y (9), z", 1))
	assert.Len(t, tests, 5)
	assert.Equal(t, 3, strings.Count(strings.Join(tests, ""), "y"), tests)

	const wide = "A: 1, 2, 3, 4, 5, 6\nB: <A>\nC: x, y%s"
	plain := generate(t, "m.pict", fmt.Sprintf(wide, ""), 0)
	heavy := generate(t, "m.pict", fmt.Sprintf(wide, " (9)"), 0)
	assert.Len(t, heavy.Tests, 36)
	assert.Greater(t, strings.Count(strings.Join(sent(heavy), ""), "y"), strings.Count(strings.Join(sent(plain), ""), "y"))
	review, err := heavy.Review(0, tableOf(t, heavy.Model, sent(heavy)...))
	require.NoError(t, err)
	assert.Empty(t, review.Missing)
}

func TestASubModelHasFewConfigurationsAndEachMeetsEveryOtherValue(t *testing.T) {
	for order, want := range map[string]int{"@ 1": 2, "@ 2": 4, "": 4, "@ 3": 8} {
		configurations := map[string]int{}
		for _, test := range sent(generate(t, "m.pict", "A: 0, 1\nB: <A>\nC: <A>\nD: x, y, z\n{ A, B, C } "+order, 0)) {
			configurations[test[:5]]++
		}
		assert.Len(t, configurations, want, order)
		for _, uses := range configurations {
			assert.Equal(t, 3, uses, order)
		}
	}
}

func TestKeptRowsStayFirstAndAsTheyWereWritten(t *testing.T) {
	for _, subModel := range []string{"", "{ A, B } @ 1"} {
		m, err := model.Parse("m.pict", "A: ~0, 1 | one, 2\nB: x, y\nC: p, q\n"+subModel)
		require.NoError(t, err)
		suite, err := m.Generate(0, tableOf(t, m, "0/y/q", "one/x/p", "1/y/p"))
		require.NoError(t, err)
		assert.Equal(t, []string{"0/y/q", "one/x/p", "1/y/p"}, sent(suite)[:3])
	}
}

func TestARowWithANegativeValueStandsInForNoOther(t *testing.T) {
	m, err := model.Parse("m.pict", "A: ~0, 1\nB: x, y\nC: p, q")
	require.NoError(t, err)
	review, err := m.Review(0, tableOf(t, m, "0/x/p", "0/y/q", "1/x/q", "1/y/p", "1/y/q"))
	require.NoError(t, err)
	assert.Equal(t, []string{"B is x and C is p"}, review.Missing)
	assert.Empty(t, review.Idle)
}

// Each model has five parameters of the values 0 to 2, so all its rows can be listed.
func TestSubModelsAndNegativeValuesLoseNoValidPair(t *testing.T) {
	random := rand.New(rand.NewPCG(22, 1))
	for range 20 {
		var source strings.Builder
		negatives := random.IntN(4)
		for p := range 5 {
			mark := ""
			if p < negatives {
				mark = "~"
			}
			fmt.Fprintf(&source, "P%d: %s0, 1, 2\n", p, mark)
		}
		for range random.IntN(3) {
			p := random.Perm(5)
			fmt.Fprintf(&source, "{ P%d, P%d, P%d } @ 2\n", p[0], p[1], p[2])
		}
		var forbidden [][4]int
		for range 3 {
			p := random.Perm(5)
			f := [4]int{p[0], random.IntN(3), p[1], random.IntN(3)}
			forbidden = append(forbidden, f)
			fmt.Fprintf(&source, "IF [P%d] = %d THEN [P%d] <> %d;\n", f[0], f[1], f[2], f[3])
		}
		var valid []string
		for n := range 243 {
			row := []int{n % 3, n / 3 % 3, n / 9 % 3, n / 27 % 3, n / 81}
			test := fmt.Sprintf("%d/%d/%d/%d/%d", row[0], row[1], row[2], row[3], row[4])
			broken := slices.ContainsFunc(forbidden, func(f [4]int) bool { return row[f[0]] == f[1] && row[f[2]] == f[3] })
			if !broken && strings.Count(test[:2*negatives], "0") < 2 {
				valid = append(valid, test)
			}
		}
		suite := generate(t, "m.pict", source.String(), 0)
		tests := sent(suite)
		require.Subset(t, valid, tests, source.String())
		require.Equal(t, pairsOf(valid), pairsOf(tests), source.String())
		negative := func(test string) bool { return strings.Contains(test[:2*negatives], "0") }
		require.Equal(t, pairsOf(slices.DeleteFunc(valid, negative)), pairsOf(slices.DeleteFunc(tests, negative)), source.String())
	}
}

func pairsOf(tests []string) map[string]bool {
	pairs := map[string]bool{}
	for _, test := range tests {
		values := strings.Split(test, "/")
		for i := range values {
			for j := range i {
				pairs[fmt.Sprint(i, "=", values[i], " ", j, "=", values[j])] = true
			}
		}
	}
	return pairs
}
