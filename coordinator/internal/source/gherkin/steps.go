package gherkin

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	cucumber "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// StepKeyword starts a composite step, in every language.
const StepKeyword = "Step"

// The lines that pass a composite step's table or doc string on to the step above them.
const (
	TableMark     = "<table>"
	DocStringMark = "<doc string>"
)

// ParseSteps reads a .steps file as a feature that has a scenario for each composite step. Its marks are among its comments.
func ParseSteps(uri, source string) (*Document, error) {
	m := newMatcher(uri, stepDialects{})
	lines := text.Lines(source)
	d, err := measureWith(source, m, &stepsScanner{scanner: scanner{lines: lines}, matcher: m}, &stepsMatcher{m})
	if err != nil {
		faults := Errors(err)
		for _, fault := range faults {
			fault.Message = otherHeadings.ReplaceAllLiteralString(fault.Message, ` or "Step:", but`)
		}
		return nil, Join(faults)
	}
	if err := d.checkOnlySteps(m); err != nil {
		NameInvisible(Errors(err), lines)
		return nil, err
	}
	d.Expand()
	return d, nil
}

var otherHeadings = regexp.MustCompile(`(, examples)?, a scenario or a rule, but`)

// checkOnlySteps refuses the parts of a feature that would be ignored.
func (d *Document) checkOnlySteps(m *matcher) error {
	if d.AST.Feature == nil {
		return nil
	}
	var faults []*Error
	refuse := func(at *messages.Location, found string) {
		faults = append(faults, &Error{URI: d.URI, Line: int(at.Line), Column: int(at.Column), Message: `expected "Step:", but found ` + found})
	}
	if d.AST.Feature.Description != "" {
		refuse(&messages.Location{Line: int64(slices.Min(slices.Collect(maps.Keys(m.prose)))), Column: 1}, "other text; start a comment with #")
	}
	for p := range parts(d.AST.Feature) {
		switch {
		case p.background != nil:
			refuse(p.background.Location, "a background, which belongs in a feature file")
		case p.scenario == nil:
			refuse(p.rule.Location, "a rule, which belongs in a feature file")
		case p.scenario.Keyword != StepKeyword:
			refuse(p.scenario.Location, "a scenario, which belongs in a feature file")
		case len(p.scenario.Examples) > 0:
			refuse(p.scenario.Examples[0].Location, "examples, which belong in a feature file")
		}
	}
	return Join(faults)
}

// stepDialects has Gherkin's languages, with "Step" as a further word for a scenario.
type stepDialects struct{}

func (stepDialects) GetDialect(language string) *cucumber.Dialect {
	builtIn := cucumber.DialectsBuiltin().GetDialect(language)
	if builtIn == nil {
		return nil
	}
	dialect := *builtIn
	dialect.Keywords = maps.Clone(builtIn.Keywords)
	dialect.Keywords["scenario"] = append([]string{StepKeyword}, builtIn.ScenarioKeywords()...)
	return &dialect
}

// stepsScanner gives the parser the line of a feature, after the comments that the file starts with.
type stepsScanner struct {
	scanner
	matcher *matcher
	begun   bool
}

func (s *stepsScanner) Scan() (*cucumber.Line, bool, error) {
	if s.begun || s.read == len(s.lines) {
		return s.scanner.Scan()
	}
	if next := strings.TrimFunc(s.lines[s.read], blank); next == "" || next[0] == '#' {
		return s.scanner.Scan()
	}
	s.begun = true
	return newLine(s.matcher.dialect().FeatureKeywords()[0]+":", s.read+1), false, nil
}

// stepsMatcher takes a mark for a comment that has the mark as its whole text.
type stepsMatcher struct{ *matcher }

var marks = map[string]string{"<table>": TableMark, "<datatable>": TableMark, "<docstring>": DocStringMark}

func (m *stepsMatcher) MatchComment(line *cucumber.Line) (bool, *cucumber.Token, error) {
	mark := marks[strings.ToLower(strings.Join(strings.FieldsFunc(line.LineText, blank), ""))]
	if mark == "" {
		return m.matcher.MatchComment(line)
	}
	ok, token, err := m.matcher.MatchComment(newLine("#", line.LineNumber))
	token.Text = mark
	return ok, token, err
}
