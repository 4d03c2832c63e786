package gherkin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	cucumber "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

// Cucumber takes any line that it does not know for description, as long as no step
// has come before it. A mistyped keyword can so drop a step, an Examples block or a
// whole scenario, and the rest still passes.

// Suspect is a description line that starts much like a step.
type Suspect struct {
	// Text is what the step's text would be.
	Text string
	// Error is the fault to report if a pattern matches that text.
	Error *Error

	// examples are those of the outline that it stands in.
	examples []*messages.Examples
}

// maxFilledBytes bounds the texts of one suspect.
const maxFilledBytes = 1 << 20

// Texts returns what the step's text would be, in an outline for each row.
func (s Suspect) Texts() []string {
	texts := []string{s.Text}
	if !strings.Contains(s.Text, "<") {
		return texts
	}
	size := 0
	for _, examples := range s.examples {
		for _, row := range examples.TableBody {
			size += len(s.Text) + growth([]string{s.Text}, examples.TableHeader, row)
			if size > maxFilledBytes && len(texts) > 1 || size > maxExpandedBytes {
				return texts
			}
			text := s.Text
			for i, column := range examples.TableHeader.Cells {
				text = strings.ReplaceAll(text, "<"+column.Value+">", row.Cells[i].Value)
			}
			texts = append(texts, text)
		}
	}
	return texts
}

// Doubt returns the fault to report if no pattern matches the step on a line, or nil. A
// first step has one if its keyword is in another letter case, since it may be prose.
func (s *Scenario) Doubt(line uint32) *Error { return s.doubts[int(line)] }

type slip struct {
	typed, keyword, rest string
	// sure says that only the letter case or a colon is off.
	sure bool
}

func (s slip) message() string {
	return fmt.Sprintf("%q is not a keyword; write %q, or reword the line if it is only description", s.typed, s.keyword)
}

// minSlipLength keeps short keywords, such as And, from claiming every short word.
const minSlipLength = 4

// realWords are one slip from a keyword, and start many a line of prose.
var realWords = []string{"the", "they", "them", "than", "ten", "thin", "give", "gives"}

func mistypedStep(line string, dialect *cucumber.Dialect) (found slip, ok bool) {
	words := strings.FieldsFunc(line, blank)
	for _, keyword := range dialect.StepKeywords() {
		keyword = strings.TrimSpace(keyword)
		n := strings.Count(keyword, " ") + 1
		if len(words) <= n || keyword == "*" {
			continue
		}
		s := slip{typed: strings.Join(words[:n], " "), keyword: keyword, rest: strings.Join(words[n:], " ")}
		if s.typed == keyword {
			return slip{}, false
		}
		s.sure = strings.EqualFold(strings.TrimRight(s.typed, ":,"), keyword)
		if s.sure {
			return s, true
		}
		if !ok && slipOf(s.typed, keyword) {
			found = s
			ok = true
		}
	}
	return found, ok
}

// slipOf takes nothing but swapped letters for a slip of a short keyword.
func slipOf(typed, keyword string) bool {
	if !spelling.Slip(typed, keyword) || slices.Contains(realWords, strings.ToLower(typed)) {
		return false
	}
	length := utf8.RuneCountInString(keyword)
	return length >= minSlipLength || length == shortestSlip && slices.Equal(sortedLetters(typed), sortedLetters(keyword))
}

func sortedLetters(word string) []rune {
	return slices.Sorted(slices.Values([]rune(strings.ToLower(word))))
}

func mistypedHeading(line string, dialect *cucumber.Dialect) (found slip, ok bool) {
	head, _, colon := strings.Cut(line, ":")
	for _, keyword := range slices.Concat(dialect.ScenarioOutlineKeywords(), dialect.ScenarioKeywords(),
		dialect.BackgroundKeywords(), dialect.ExamplesKeywords(), dialect.RuleKeywords(), dialect.FeatureKeywords()) {
		switch {
		case colon && head == keyword:
			return slip{}, false
		case colon && strings.EqualFold(head, keyword):
			found = slip{typed: head + ":", keyword: keyword + ":"}
			ok = true
		case ok:
		case colon && spelling.Slip(strings.TrimFunc(head, blank), keyword):
			found = slip{typed: head + ":", keyword: keyword + ":"}
			ok = true
		case line == keyword || strings.HasPrefix(line, keyword+" "):
			found = slip{typed: keyword, keyword: keyword + ":"}
			ok = true
		}
	}
	return found, ok
}

// block is a part of a feature that may have a description.
type block struct {
	line int
	// holdsSteps says that the block is of a kind that has steps, and hasSteps that it does.
	holdsSteps, hasSteps bool
	composite            bool
	holdsRows            bool
	examples             []*messages.Examples
}

func blocks(feature *messages.Feature) []block {
	all := []block{{line: int(feature.Location.Line)}}
	withSteps := func(at *messages.Location, keyword string, steps []*messages.Step, examples []*messages.Examples) {
		all = append(all, block{line: int(at.Line), holdsSteps: true, hasSteps: len(steps) > 0, composite: keyword == StepKeyword, examples: examples})
	}
	for part := range parts(feature) {
		switch {
		case part.background != nil:
			withSteps(part.background.Location, part.background.Keyword, part.background.Steps, nil)
		case part.scenario != nil:
			withSteps(part.scenario.Location, part.scenario.Keyword, part.scenario.Steps, part.scenario.Examples)
			for _, examples := range part.scenario.Examples {
				all = append(all, block{line: int(examples.Location.Line), holdsRows: true})
			}
		default:
			all = append(all, block{line: int(part.rule.Location.Line)})
		}
	}
	return all
}

func (d *Document) checkDescriptions(m *matcher) error {
	numbers := slices.Sorted(maps.Keys(m.prose))
	all := blocks(d.AST.Feature)
	var errs []error
	for i, b := range all {
		var description []proseLine
		for ; len(numbers) > 0 && (i+1 == len(all) || numbers[0] < all[i+1].line); numbers = numbers[1:] {
			raw := m.prose[numbers[0]]
			if line := strings.TrimFunc(raw, blank); line != "" {
				description = append(description, proseLine{line, numbers[0], indentOf(raw) + 1})
			}
		}
		errs = append(errs, d.checkHeadings(description, m.dialect(), b))
		if b.holdsRows {
			errs = append(errs, d.checkRows(description))
		}
		if b.holdsSteps {
			errs = append(errs, d.checkSteps(description, m.dialect(), b))
		}
	}
	return errors.Join(errs...)
}

type proseLine struct {
	text           string
	number, column int
}

func (d *Document) fault(line proseLine, s slip) *Error {
	return &Error{URI: d.URI, Line: line.number, Column: line.column, Message: s.message()}
}

// checkHeadings finds a mistyped heading by the step or table that follows it.
func (d *Document) checkHeadings(description []proseLine, dialect *cucumber.Dialect, b block) error {
	var errs []error
	for i, line := range description {
		s, ok := mistypedHeading(line.text, dialect)
		if !ok {
			continue
		}
		heading := strings.HasSuffix(s.typed, ":") || s.typed == StepKeyword && line.column == 1
		followed := i+1 == len(description) && b.hasSteps && heading
		if i+1 < len(description) {
			next := description[i+1].text
			followed = slices.ContainsFunc(dialect.StepKeywords(), func(keyword string) bool {
				return keyword != "* " && strings.HasPrefix(strings.ToLower(next), strings.ToLower(keyword)) && (heading || strings.HasPrefix(next, keyword))
			})
		}
		if followed {
			errs = append(errs, d.fault(line, s))
		}
	}
	return errors.Join(errs...)
}

// checkSteps always reports a first line that has a keyword with a colon or comma after it. A later
// one may be prose that happens to wrap there, so the patterns must decide. Where there is no step
// at all, a mistyped keyword is enough.
func (d *Document) checkSteps(description []proseLine, dialect *cucumber.Dialect, b block) error {
	for i, line := range description {
		s, ok := mistypedStep(line.text, dialect)
		if ok && s.sure && i == 0 {
			return d.fault(line, s)
		}
		if ok && !s.sure && !b.hasSteps {
			return d.fault(line, s)
		}
		for _, l := range lookalikes(line.text, dialect) {
			d.suspect(line, l, b)
		}
		if b.composite {
			d.suspect(line, lookalike{listMark.ReplaceAllString(line.text, ""), noKeyword}, b)
		}
	}
	return nil
}

func (d *Document) suspect(line proseLine, l lookalike, b block) {
	known := slices.ContainsFunc(d.Suspects[max(len(d.Suspects)-maxReadings, 0):], func(s Suspect) bool { return s.Error.Line == line.number && s.Text == l.text })
	if !known {
		d.Suspects = append(d.Suspects, Suspect{Text: l.text, examples: b.examples, Error: &Error{URI: d.URI, Line: line.number, Column: line.column, Message: l.message}})
	}
}

// maxReadings is more than one line has.
const maxReadings = 20
