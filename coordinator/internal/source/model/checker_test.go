package model_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
)

// This checker shares no code with the generator. It reads a model's text itself, and judges the text of a suite.

// setting is a value of a parameter, each by its number.
type setting struct{ parameter, value int }

// benchmark has parameters P0, P1, … with values v0, v1, …, and sets of settings that are forbidden together.
type benchmark struct {
	sizes     []int
	forbidden [][]setting
}

var unequal = regexp.MustCompile(`\[P(\d+)\] <> "v(\d+)"`)

func readBenchmark(source string) benchmark {
	var b benchmark
	for line := range strings.Lines(source) {
		var set []setting
		for _, found := range unequal.FindAllStringSubmatch(line, -1) {
			parameter, _ := strconv.Atoi(found[1])
			value, _ := strconv.Atoi(found[2])
			set = append(set, setting{parameter, value})
		}
		if set != nil {
			b.forbidden = append(b.forbidden, set)
		} else if strings.HasPrefix(line, "P") {
			b.sizes = append(b.sizes, strings.Count(line, ",")+1)
		}
	}
	return b
}

func (b benchmark) String() string {
	var out strings.Builder
	for parameter, size := range b.sizes {
		fmt.Fprintf(&out, "P%d: v0", parameter)
		for value := 1; value < size; value++ {
			fmt.Fprintf(&out, ", v%d", value)
		}
		out.WriteString("\n")
	}
	for _, set := range b.forbidden {
		var terms []string
		for _, s := range set {
			terms = append(terms, fmt.Sprintf(`[P%d] <> "v%d"`, s.parameter, s.value))
		}
		out.WriteString(strings.Join(terms, " OR ") + ";\n")
	}
	return out.String()
}

// shaped reads a shape such as "4^15 3^17 2".
func shaped(shape string) benchmark {
	var b benchmark
	for part := range strings.FieldsSeq(shape) {
		size := 0
		times := 1
		_, _ = fmt.Sscanf(part, "%d^%d", &size, &times)
		b.sizes = append(b.sizes, slices.Repeat([]int{size}, times)...)
	}
	return b
}

// constrained forbids random pairs and triples. The row of first values stays valid.
func (b benchmark) constrained(seed uint64, n int) benchmark {
	random := rand.New(rand.NewPCG(seed, 0))
	for len(b.forbidden) < n {
		var set []setting
		for _, parameter := range random.Perm(len(b.sizes))[:2+random.IntN(2)] {
			set = append(set, setting{parameter, random.IntN(b.sizes[parameter])})
		}
		if slices.ContainsFunc(set, func(s setting) bool { return s.value > 0 }) {
			b.forbidden = append(b.forbidden, set)
		}
	}
	return b
}

func (b benchmark) allows(row map[int]int) bool {
	return !slices.ContainsFunc(b.forbidden, func(set []setting) bool {
		return !slices.ContainsFunc(set, func(s setting) bool { value, ok := row[s.parameter]; return !ok || value != s.value })
	})
}

// completes tries all values for the parameters that a row lacks, first for the one with the fewest left.
func (b benchmark) completes(row map[int]int) bool {
	next := -1
	options := []int(nil)
	for parameter, size := range b.sizes {
		if _, set := row[parameter]; set {
			continue
		}
		var left []int
		for value := range size {
			row[parameter] = value
			if b.allows(row) {
				left = append(left, value)
			}
		}
		delete(row, parameter)
		if next < 0 || len(left) < len(options) {
			next = parameter
			options = left
		}
	}
	if next < 0 {
		return b.allows(row)
	}
	defer delete(row, next)
	return slices.ContainsFunc(options, func(value int) bool { row[next] = value; return b.completes(row) })
}

// verify fails for a row that is forbidden, and for a valid combination that no row has. It counts the valid ones.
func (b benchmark) verify(t testing.TB, suite *model.Suite, strength int) (valid int) {
	var rows []map[int]int
	for _, test := range suite.Tests {
		row := map[int]int{}
		for parameter, text := range suite.Values(test) {
			value, err := strconv.Atoi(strings.TrimPrefix(text, "v"))
			require.NoError(t, err)
			row[parameter] = value
		}
		require.Len(t, row, len(b.sizes))
		require.True(t, b.allows(row), "%v is forbidden", row)
		rows = append(rows, row)
	}
	wanted := map[int]int{}
	var extend func(from int, having []map[int]int)
	extend = func(from int, having []map[int]int) {
		switch {
		case len(having) == 0:
			require.False(t, b.completes(wanted), "no row has %v", wanted)
		case len(wanted) == strength:
			valid++
		default:
			for parameter := from; parameter < len(b.sizes); parameter++ {
				for value := range b.sizes[parameter] {
					wanted[parameter] = value
					extend(parameter+1, slices.DeleteFunc(slices.Clone(having), func(row map[int]int) bool { return row[parameter] != value }))
				}
				delete(wanted, parameter)
			}
		}
	}
	extend(0, rows)
	return valid
}
