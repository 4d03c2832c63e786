package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
)

// claim is a statement about the inputs, as text and as a function.
type claim struct {
	text  string
	holds func(row []int) bool
}

// rule demands a claim, or if that is nil a result.
type rule struct {
	when   claim
	then   *claim
	result int
}

// toy is a model that is small enough to try every suite of.
type toy struct {
	*rand.Rand
	sizes []int
	once  []setting
	rules []rule
}

func newToy(seed uint64) *toy {
	m := &toy{Rand: rand.New(rand.NewPCG(seed, 7))}
	for parameter := range 2 + m.IntN(3) {
		m.sizes = append(m.sizes, 2+m.IntN(2))
		if m.IntN(4) == 0 {
			m.once = append(m.once, setting{parameter, m.IntN(m.sizes[parameter])})
		}
	}
	for range m.IntN(7) {
		r := rule{when: m.claim(2), result: m.IntN(3)}
		if m.IntN(3) == 0 {
			r.then = new(m.claim(1))
		}
		m.rules = append(m.rules, r)
	}
	return m
}

func (m *toy) claim(depth int) claim {
	p := m.IntN(len(m.sizes))
	v := m.IntN(m.sizes[p])
	w := m.IntN(m.sizes[p])
	switch kind := m.IntN(3 + 2*depth); kind {
	case 0:
		return claim{fmt.Sprintf("P%d is v%d", p, v), func(row []int) bool { return row[p] == v }}
	case 1:
		return claim{fmt.Sprintf("P%d is not v%d", p, v), func(row []int) bool { return row[p] != v }}
	case 2:
		return claim{fmt.Sprintf("P%d is one of v%d, v%d", p, v, w), func(row []int) bool { return row[p] == v || row[p] == w }}
	case 4:
		a := m.claim(depth - 1)
		b := m.claim(depth - 1)
		return claim{"(" + a.text + " or " + b.text + ")", func(row []int) bool { return a.holds(row) || b.holds(row) }}
	case 5:
		a := m.claim(depth - 1)
		return claim{"not (" + a.text + ")", func(row []int) bool { return !a.holds(row) }}
	}
	a := m.claim(depth - 1)
	b := m.claim(depth - 1)
	return claim{a.text + " and " + b.text, func(row []int) bool { return a.holds(row) && b.holds(row) }}
}

func (m *toy) String() string {
	var text strings.Builder
	text.WriteString("Categories:\n")
	for p, size := range m.sizes {
		var choices []string
		for v := range size {
			choice := fmt.Sprint("v", v)
			if slices.Contains(m.once, setting{p, v}) {
				choice += " (S)"
			}
			choices = append(choices, choice)
		}
		fmt.Fprintf(&text, "  P%d: %s\n", p, strings.Join(choices, ", "))
	}
	text.WriteString("Results:\n  R: r0, r1, r2\nConstraints:\n")
	for _, r := range m.rules {
		then := fmt.Sprint("R is r", r.result)
		if r.then != nil {
			then = r.then.text
		}
		fmt.Fprintf(&text, "  If %s, then %s\n", r.when.text, then)
	}
	return text.String()
}

// expected returns a row's result, and whether the row is valid.
func (m *toy) expected(row []int) (string, bool) {
	result := "?"
	for _, r := range m.rules {
		switch demanded := fmt.Sprint("r", r.result); {
		case !r.when.holds(row):
		case r.then != nil && r.then.holds(row):
		case r.then != nil || result != "?" && result != demanded:
			return "", false
		default:
			result = demanded
		}
	}
	return result, true
}

func (m *toy) validRows() [][]int {
	rows := [][]int{nil}
	for _, size := range m.sizes {
		var longer [][]int
		for _, row := range rows {
			for v := range size {
				longer = append(longer, append(slices.Clone(row), v))
			}
		}
		rows = longer
	}
	return slices.DeleteFunc(rows, func(row []int) bool { _, valid := m.expected(row); return !valid })
}

// demands returns what a suite has to cover, of all that a valid row can.
func (m *toy) demands(valid [][]int, strength int) []claim {
	var all []claim
	ordinary := slices.DeleteFunc(slices.Clone(valid), func(row []int) bool { return m.repeats([][]int{row, row}) })
	for p, size := range m.sizes {
		for v := range size {
			all = append(all, claim{fmt.Sprintf("P%d is v%d", p, v), func(row []int) bool { return row[p] == v }})
			for q := range p * (strength - 1) {
				for w := range m.sizes[q] {
					if pair := func(row []int) bool { return row[p] == v && row[q] == w }; slices.ContainsFunc(ordinary, pair) {
						all = append(all, claim{"", pair})
					}
				}
			}
		}
	}
	for i, r := range m.rules {
		all = append(all, claim{fmt.Sprint("constraint ", i+1), r.when.holds})
	}
	return slices.DeleteFunc(all, func(c claim) bool { return !slices.ContainsFunc(valid, c.holds) })
}

func (m *toy) repeats(rows [][]int) bool {
	return slices.ContainsFunc(m.once, func(s setting) bool {
		has := func(row []int) bool { return row[s.parameter] == s.value }
		first := slices.IndexFunc(rows, has)
		return first >= 0 && slices.ContainsFunc(rows[first+1:], has)
	})
}

// suffices says whether so many more rows can meet the demands.
func (m *toy) suffices(more int, rows, valid [][]int, demands []claim) bool {
	unmet := slices.IndexFunc(demands, func(c claim) bool { return !slices.ContainsFunc(rows, c.holds) })
	if m.repeats(rows) || unmet < 0 || more == 0 {
		return unmet < 0 && !m.repeats(rows)
	}
	return slices.ContainsFunc(valid, func(row []int) bool {
		return demands[unmet].holds(row) && m.suffices(more-1, append(slices.Clip(rows), row), valid, demands[unmet+1:])
	})
}

// judge returns how the generator ended.
func (m *toy) judge(t *testing.T, strength int) string {
	parsed, err := model.Parse("toy.cdt", m.String())
	require.NoError(t, err, m)
	suite, err := parsed.Generate(strength, nil)
	valid := m.validRows()
	demands := m.demands(valid, strength)
	if len(valid) == 0 {
		require.ErrorContains(t, err, "no test is possible", m)
		return "impossible"
	}
	if err != nil {
		require.ErrorContains(t, err, "cannot hold", m)
		needy := slices.DeleteFunc(demands, func(c claim) bool {
			return slices.ContainsFunc(valid, func(row []int) bool { return c.holds(row) && !m.repeats([][]int{row, row}) })
		})
		require.False(t, m.suffices(len(m.once), nil, valid, needy), m)
		return "repeated"
	}
	var rows [][]int
	for _, test := range suite.Tests {
		values := suite.Values(test)
		row := []int{}
		for _, text := range values[:len(m.sizes)] {
			row = append(row, int(text[1]-'0'))
		}
		result, ok := m.expected(row)
		require.True(t, ok, "%v breaks a constraint of\n%s", row, m)
		require.Equal(t, result, values[len(m.sizes)], m)
		rows = append(rows, row)
	}
	require.True(t, m.suffices(0, rows, nil, demands), "%v does not cover\n%s", rows, m)
	require.False(t, m.suffices(suite.AtLeast-1, nil, valid, demands), "fewer than %d rows cover\n%s", suite.AtLeast, m)
	require.True(t, suite.Minimal(), m)
	m.judgeCoverage(t, suite, rows, demands)
	return "minimal"
}

func (m *toy) judgeCoverage(t *testing.T, suite *model.Suite, rows [][]int, demands []claim) {
	want := map[string][]int{}
	got := map[string][]int{}
	for _, c := range demands {
		for i, row := range rows {
			if c.text != "" && c.holds(row) {
				want[c.text] = append(want[c.text], i+1)
			}
		}
	}
	for _, c := range suite.Coverage {
		if !strings.HasPrefix(c.Of, "R ") {
			got[c.Of] = c.Tests
		}
	}
	require.Equal(t, want, got, m)
	impossible := len(m.rules) - len(want)
	for _, size := range m.sizes {
		impossible += size
	}
	require.Len(t, slices.DeleteFunc(slices.Clone(suite.Findings), func(f model.Finding) bool { return f.Kind != "impossible" }), impossible, m)
}

func TestBruteForceAgreesOnValidityCoverageAndTheMinimum(t *testing.T) {
	t.Parallel()
	endings := map[string]int{}
	for seed := range uint64(400) {
		endings[newToy(seed).judge(t, 1)]++
	}
	require.Len(t, endings, 3)
	require.Greater(t, endings["minimal"], 250)
}

func TestBruteForceAgreesOnPairs(t *testing.T) {
	t.Parallel()
	minimal := 0
	for seed := range uint64(300) {
		if m := newToy(seed); len(m.validRows()) <= 18 && m.judge(t, 2) == "minimal" {
			minimal++
		}
	}
	require.Greater(t, minimal, 100)
}

func TestRandomConstrainedModelsAreCoveredAtEachStrength(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		b := shaped("3^2 2^3").constrained(seed, 2+int(seed))
		strength := 2 + int(seed%3)
		suite := generate(t, "m.pict", b.String(), strength)
		require.Equal(t, b.verify(t, suite, strength), suite.Combinations)
	}
}
