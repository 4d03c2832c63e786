// Package pattern compiles Cucumber Expressions and regular expressions, matches
// text against them, and indexes them. It does no I/O.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// MaxLength is the most bytes that a pattern may have.
const MaxLength = 4096

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	source string
	regex  string
	// types names each parameter of a Cucumber Expression.
	types    []string
	literals []string
	// Most patterns of a large catalog never meet a candidate text in a run, so
	// their matchers are built on first use.
	matcher, openMatcher func() (*matcher, error)
}

// Compile compiles a pattern of a manifest, given the parameter types of its team.
func Compile(p *stepv1.Pattern, types Types) (*Pattern, error) {
	if n := len(p.GetSource()); n > MaxLength {
		return nil, fmt.Errorf("the pattern has %d bytes; the limit is %d", n, MaxLength)
	}
	switch p.GetKind() {
	case stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION:
		return Expression(p.GetSource(), types)
	case stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION:
		return Regexp(p.GetSource())
	default:
		return nil, errors.New("the pattern is of an unknown kind")
	}
}

// Expression compiles a Cucumber Expression. Its errors are of type [*SyntaxError].
func Expression(source string, types Types) (*Pattern, error) {
	t := translator{parser: parser{source: []rune(source)}, types: types}
	if err := t.translate(); err != nil {
		return nil, err
	}
	return newPattern(source, t.out.String(), t.parameters, t.literals), nil
}

// Regexp compiles a regular expression, which may use lookaround and backreferences.
func Regexp(source string) (*Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err == nil {
		return newPattern(source, source, nil, requiredLiterals(tree)), nil
	}
	if _, err := newMatcher(source); err != nil {
		return nil, err
	}
	var literals []string
	tree, err = syntax.Parse(widen(source), syntax.Perl)
	if err == nil {
		literals = requiredLiterals(tree)
	}
	return newPattern(source, source, nil, literals), nil
}

func newPattern(source, regex string, types, literals []string) *Pattern {
	p := &Pattern{source: source, regex: regex, types: types}
	for _, literal := range literals {
		if literal != "" {
			p.literals = append(p.literals, Fold(literal))
		}
	}
	p.matcher = sync.OnceValues(func() (*matcher, error) { return newMatcher(regex) })
	p.openMatcher = sync.OnceValues(func() (*matcher, error) { return newMatcher(admitHoles(regex)) })
	return p
}

// Source returns the pattern as it was written.
func (p *Pattern) Source() string { return p.source }

// Regex returns the regular expression that the pattern stands for.
func (p *Pattern) Regex() string { return p.regex }

// Tree parses the pattern's regular expression for analysis. If that needs backtracking,
// the tree is not exact: it matches all that the pattern does, and maybe more.
func (p *Pattern) Tree() (*syntax.Regexp, error) { return syntax.Parse(widen(p.regex), syntax.Perl) }

// Parameter describes one argument that a pattern captures.
type Parameter struct {
	// Type is empty for {} and for a group of a regular expression.
	Type string
	// Optional says that a match may leave the argument absent.
	Optional bool
	// Regex is what the argument's text matches.
	Regex string
}

// Parameters describes the arguments of every match.
func (p *Pattern) Parameters() []Parameter {
	var parameters []Parameter
	optional := optionalGroups(p.regex)
	for i, g := range captureTree(p.regex) {
		parameters = append(parameters, Parameter{Type: p.typeOf(i), Optional: optional[g.index], Regex: p.groupRegex(g)})
	}
	return parameters
}

// leadingFlags finds flags, such as (?i), that hold for a whole expression.
var leadingFlags = regexp.MustCompile(`^\^?(\(\?[a-zA-Z]+\))`)

func (p *Pattern) groupRegex(g group) string {
	if flags := leadingFlags.FindStringSubmatch(p.regex); flags != nil {
		return flags[1] + p.regex[g.start:g.end]
	}
	return p.regex[g.start:g.end]
}

func (p *Pattern) typeOf(parameter int) string {
	if parameter < len(p.types) {
		return p.types[parameter]
	}
	return ""
}

// Match is a pattern's reading of a text.
type Match struct {
	// Start is where the match begins, which is past 0 only for an unanchored pattern.
	Start     int
	Arguments []*stepv1.Argument
}

// Hole stands in a text for a value that is not known yet. Any one argument may be a hole.
const Hole = "\uFDD0"

// Match returns nil if the pattern does not match. It fails only if a pattern that
// needs backtracking takes too long.
func (p *Pattern) Match(text string) (*Match, error) {
	build := p.matcher
	if strings.Contains(text, Hole) {
		build = p.openMatcher
	}
	m, err := build()
	if err != nil {
		return nil, err
	}
	bounds, err := m.find(text)
	if bounds == nil {
		return nil, err
	}
	match := &Match{Start: bounds[0], Arguments: make([]*stepv1.Argument, len(m.groups))}
	for i, g := range m.groups {
		match.Arguments[i] = &stepv1.Argument{Group: g.capture(text, bounds), ParameterType: p.typeOf(i)}
	}
	return match, nil
}

var (
	escapeQuotes   = strings.NewReplacer(`"`, `\"`, `\'`, `\\'`)
	unescapeQuotes = strings.NewReplacer(`\"`, `"`, `\'`, `'`)
)

// Escape returns what must stand between double quotes for [Text] to give text.
func Escape(text string) string { return escapeQuotes.Replace(text) }

// Text returns what an argument stands for: for a {string}, the text between its quotes.
func Text(a *stepv1.Argument) (text string, present bool) {
	if a.GetParameterType() == "string" {
		for _, quoted := range a.GetGroup().GetChildren() {
			if quoted.Value != nil {
				return unescapeQuotes.Replace(quoted.GetValue()), true
			}
		}
	}
	return a.GetGroup().GetValue(), a.GetGroup() != nil && a.GetGroup().Value != nil
}
