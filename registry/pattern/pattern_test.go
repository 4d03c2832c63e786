package pattern_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// arguments returns nil for no match, and nil for each absent argument.
func arguments(t *testing.T, p *pattern.Pattern, text string) []any {
	t.Helper()
	match, err := p.Match(text)
	require.NoError(t, err)
	if match == nil {
		return nil
	}
	require.Equal(t, []int{0}, pattern.NewIndex([]*pattern.Pattern{p}).Candidates(text), "the index lost a match")
	values := []any{}
	for _, a := range match.Arguments {
		if text, present := pattern.Text(a); present {
			values = append(values, text)
		} else {
			values = append(values, nil)
		}
	}
	return values
}

func TestCucumbersTestData(t *testing.T) {
	for _, file := range testbed.Cases(t, "cucumber-expressions", "*/*/*.yaml") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var c struct {
				Expression, Text, Exception string
				Args                        []any  `yaml:"expected_args"`
				Regex                       string `yaml:"expected_regex"`
			}
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NoError(t, yaml.Unmarshal(text, &c))
			p, err := pattern.Expression(c.Expression, nil)
			if strings.Contains(file, "regular-expression") {
				p, err = pattern.Regexp(c.Expression)
			}
			if c.Exception != "" {
				require.EqualError(t, err, c.Exception)
				return
			}
			require.NoError(t, err)
			if c.Regex != "" {
				assert.Equal(t, c.Regex, p.Regex())
				return
			}
			got := arguments(t, p, c.Text)
			require.Equal(t, c.Args == nil, got == nil)
			require.Len(t, got, len(c.Args))
			for i, want := range c.Args {
				switch want.(type) {
				case float64:
					got[i], err = strconv.ParseFloat(got[i].(string), 64)
					require.NoError(t, err)
				case int64, uint64:
					want = fmt.Sprint(want)
				}
				assert.Equal(t, want, got[i])
			}
		})
	}
}

func TestRegularExpressions(t *testing.T) {
	for _, c := range []struct {
		regex, text string
		want        []any
	}{
		{`^(urgent )?order (\d+)$`, "order 5", []any{nil, "5"}},
		{`^I pay (?!myself)(\w+)$`, "I pay Noor", []any{"Noor"}},
		{`^I pay (?!myself)(\w+)$`, "I pay myself", nil},
		{`^één (\w+) is \1 (?<n>\d+) (x)$`, "één a is a 12 x", []any{"a", "12", "x"}},
		{`^(a(b)c) [(\]] \((d)\)$`, "abc ( (d)", []any{"abc", "d"}},
		{`^(?:(a)|(b)) \Q(\E(?P<name>c)$`, "b (c", []any{nil, "b", "c"}},
		{`(?i)the KELVIN scale`, "on The \u212Aelvin ſcale today", []any{}},
		{`^(?<=^)(?>a+)(b*)$`, "aa", []any{""}},
	} {
		p, err := pattern.Regexp(c.regex)
		require.NoError(t, err)
		assert.Equal(t, c.want, arguments(t, p, c.text), c.regex)
	}
}

func TestParametersSayWhatMayBeAbsent(t *testing.T) {
	p, err := pattern.Regexp(`^(urgent )?order (?!0)(\d+)(?: for (\w+))?$`)
	require.NoError(t, err)
	assert.Equal(t, []pattern.Parameter{{Optional: true, Regex: "urgent "}, {Regex: `\d+`}, {Optional: true, Regex: `\w+`}}, p.Parameters())

	p, err = pattern.Expression("{flight} to {word}", pattern.Types{"flight": {`([A-Z]+)-(\d+)?`}})
	require.NoError(t, err)
	assert.Equal(t, []pattern.Parameter{{Type: "flight", Regex: `([A-Z]+)-(\d+)?`}, {Type: "word", Regex: `[^\s]+`}}, p.Parameters())
}

func TestRunawayBacktrackingIsAnError(t *testing.T) {
	p, err := pattern.Regexp(`^(?!x)(a|aa)+(\w+)*\1\2b$`)
	require.NoError(t, err)
	_, err = p.Match(strings.Repeat("a", 200) + "!b")
	assert.ErrorContains(t, err, "simplify the pattern")
}

func TestTheIndexLeavesFewCandidates(t *testing.T) {
	var patterns []*pattern.Pattern
	shapes := []string{`^the (\w+) of account%d is (\d+)$`, `^(\w+) opens ticket%d today$`, `^(?!x)(.+)支払い%d円$`}
	for i := range 3000 {
		p, err := pattern.Regexp(fmt.Sprintf(shapes[i%3], i))
		require.NoError(t, err)
		patterns = append(patterns, p)
	}
	index := pattern.NewIndex(patterns)
	assert.Equal(t, []int{30}, index.Candidates("the balance of account30 is 5"))
	assert.Equal(t, []int{1000}, index.Candidates("Noor opens ticket1000 today"))
	assert.Equal(t, []int{2}, index.Candidates("田中の支払い2円"))
	assert.Empty(t, index.Candidates("something else"))
}

// FuzzCompile checks that no pattern panics, and that the index never loses a match.
func FuzzCompile(f *testing.F) {
	for _, seed := range testbed.Mutations(3000, `{int} rat(s)/mice in {string} => 3 rats in "x"`,
		`^(a)?(?!b)(\w+) \2 long text$ => c c long text`, `(?i)[(]a{2,}(b|c)*\) => (AAb)`) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		source, text, _ := strings.Cut(strings.ToValidUTF8(input, ""), " => ")
		expression, _ := pattern.Expression(source, nil)
		regex, _ := pattern.Regexp(source)
		for _, p := range slices.DeleteFunc([]*pattern.Pattern{expression, regex}, func(p *pattern.Pattern) bool { return p == nil }) {
			if match, err := p.Match(text); err == nil && match != nil {
				assert.Len(t, arguments(t, p, text), len(p.Parameters()))
			}
		}
	})
}
