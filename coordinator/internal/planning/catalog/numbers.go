package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

var (
	fractionTypes = []string{"float", "double", "bigdecimal"}
	numberTypes   = append([]string{"int", "byte", "short", "long", "biginteger"}, fractionTypes...)
)

func numbersIn(language, text string) []number.Number {
	if !number.HasDecimalComma(language) {
		return nil
	}
	return number.Find(text)
}

// match returns nil if the pattern does not match. Of the text's numbers, it puts those that are
// the pattern's built-in number parameters in the plain form, and leaves the others as written.
func (e *Entry) match(text string, numbers []number.Number) (*Match, error) {
	if numbers != nil && e.takesNumbers() {
		for _, open := range guesses(numbers) {
			m, err := e.matchPlain(text, open)
			if m != nil || err != nil {
				return m, err
			}
		}
	}
	found, err := e.Compiled.Match(text)
	if found == nil {
		return nil, err
	}
	return &Match{Entry: e, Match: found, Text: text}, nil
}

// TakesFractions says whether a team has a pattern with a built-in parameter such as {float}.
func TakesFractions(m *stepv1.Manifest) bool {
	for _, p := range m.GetPatterns() {
		for _, kind := range fractionTypes {
			if strings.Contains(p.GetSource(), "{"+kind+"}") {
				return true
			}
		}
	}
	return false
}

func (e *Entry) takesNumbers() bool {
	return slices.ContainsFunc(e.Compiled.Parameters(), func(p pattern.Parameter) bool { return slices.Contains(numberTypes, p.Type) })
}

// maxGuessed is the most numbers of a step for which every choice is tried.
const maxGuessed = 6

// guesses returns the choices of numbers that may be arguments, all of them first.
// The others are for a pattern that spells a number itself, as in "{float} plus 5,5% tax".
func guesses(numbers []number.Number) [][]number.Number {
	all := [][]number.Number{numbers}
	if len(numbers) > maxGuessed {
		return all
	}
	for i := range numbers {
		for _, earlier := range all {
			without := slices.DeleteFunc(slices.Clone(earlier), func(n number.Number) bool { return n == numbers[i] })
			all = append(all, without)
		}
	}
	slices.SortStableFunc(all, func(a, b []number.Number) int { return len(b) - len(a) })
	return all[:len(all)-1]
}

// matchPlain first matches with a hole for each number, to learn which of them are number parameters.
func (e *Entry) matchPlain(text string, numbers []number.Number) (*Match, error) {
	punched, starts := rewrite(text, numbers, func(number.Number) string { return pattern.Hole })
	probe, err := e.Compiled.Match(punched)
	if probe == nil {
		return nil, err
	}
	var taken []number.Number
	for i, n := range numbers {
		if slices.Contains(numberTypes, typeAt(probe, starts[i], pattern.Hole)) {
			taken = append(taken, n)
		}
	}
	if taken == nil {
		return nil, nil
	}
	plain, starts := rewrite(text, taken, func(n number.Number) string { return n.Plain })
	found, err := e.Compiled.Match(plain)
	if found == nil {
		return nil, err
	}
	m := &Match{Entry: e, Match: found, Text: plain}
	for i, n := range taken {
		kind := typeAt(found, starts[i], n.Plain)
		if !slices.Contains(numberTypes, kind) {
			return nil, nil
		}
		if strings.Contains(n.Written, ",") {
			m.DecimalComma = true
		}
		if m.Doubt == nil && slices.Contains(fractionTypes, kind) {
			m.Doubt = e.doubt(n)
		}
	}
	return m, nil
}

// doubt keeps a fraction from a host that may convert it again: Cucumber-JVM reads 12.50 in Dutch as 1250.
func (e *Entry) doubt(n number.Number) error {
	if err := n.Doubt(); err != nil {
		return err
	}
	if !strings.Contains(n.Written, ",") {
		return nil
	}
	return e.checkHost(n.Written, n.Plain)
}

// CheckFraction does the same for a parameter that gets a number which was written with a decimal comma, and is plain by now.
func (e *Entry) CheckFraction(parameterType, plain string) error {
	if !slices.Contains(fractionTypes, parameterType) {
		return nil
	}
	return e.checkHost(plain, plain)
}

func (e *Entry) checkHost(written, plain string) error {
	if e.Manifest.GetPlainNumbers() || e.Composite != nil {
		return nil
	}
	return fmt.Errorf("%s %w: team %s would get %s, and its host may take that point for a group of thousands. Build the team with a host of 0.2.0 or later",
		written, number.ErrTwoReadings, e.Team(), plain)
}

// rewrite replaces numbers, and returns where each replacement starts.
func rewrite(text string, numbers []number.Number, replacement func(number.Number) string) (string, []int) {
	var out strings.Builder
	var starts []int
	copied := 0
	for _, n := range numbers {
		out.WriteString(text[copied:n.Start])
		starts = append(starts, out.Len())
		out.WriteString(replacement(n))
		copied = n.End
	}
	return out.String() + text[copied:], starts
}

// typeAt returns the type of the argument that is exactly this value at this offset, or "".
func typeAt(m *pattern.Match, start int, value string) string {
	i := slices.IndexFunc(m.Arguments, func(a *stepv1.Argument) bool {
		return int(a.GetGroup().GetStart()) == start && a.GetGroup().GetValue() == value
	})
	if i < 0 {
		return ""
	}
	return m.Arguments[i].GetParameterType()
}
