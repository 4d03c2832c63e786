package gherkin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	cucumber "github.com/cucumber/gherkin/go/v42"

	"github.com/stepmesh/stepmesh/internal/invisible"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Error is a fault at a place in a file.
type Error struct {
	URI          string
	Line, Column int
	Message      string
	// Element is the one of a diagram that is at fault.
	Element *recordv1.Element
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.URI, e.Line, e.Column, e.Message)
}

// Errors returns the faults that an error of [Parse] joins.
func Errors(err error) []*Error {
	var all []*Error
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			all = append(all, Errors(inner)...)
		}
	} else if fault, ok := errors.AsType[*Error](err); ok {
		all = append(all, fault)
	}
	return all
}

// Join makes one error of faults, or nil of none.
func Join(faults []*Error) error {
	var errs []error
	for _, fault := range faults {
		errs = append(errs, fault)
	}
	return errors.Join(errs...)
}

// NameInvisible adds to each fault the character of its line that cannot be seen. Any blanks may stand around a line.
func NameInvisible(faults []*Error, lines []string) {
	for _, fault := range faults {
		if fault.Line >= 1 && fault.Line <= len(lines) {
			line := lines[fault.Line-1]
			fault.Message = invisible.Explain(fault.Message, strings.Repeat(" ", indentOf(line))+strings.TrimFunc(line, blank))
		}
	}
}

// Cucumber's parser gives its errors only as text.
var (
	parserError = regexp.MustCompile(`(?m)^\((\d+):(\d+)\): (.*)$`)
	tokenName   = regexp.MustCompile(`#(\w+)`)
	tokenWords  = map[string]string{
		"FeatureLine": "a feature", "RuleLine": "a rule", "BackgroundLine": "a background", "ScenarioLine": "a scenario",
		"ExamplesLine": "examples", "StepLine": "a step", "TableRow": "a table row", "TagLine": "tags",
		"DocStringSeparator": `a doc string's """`,
	}
)

// maxFaults keeps a file that is no Gherkin at all from giving a fault for each of its lines.
const maxFaults = 20

func (m *matcher) explain(lines []string, err error) error {
	uri := m.uri
	var errs []error
	for i, found := range parserError.FindAllStringSubmatch(err.Error(), maxFaults+1) {
		line, _ := strconv.Atoi(found[1])
		column, _ := strconv.Atoi(found[2])
		message := found[3]
		if i == maxFaults {
			message = "further faults, from here on, are not listed"
		} else if before, expected, ok := strings.Cut(message, "expected: #"); ok {
			expected, _, _ = strings.Cut(expected, ", got")
			message = "expected " + inWords("#"+expected)
			if m.fence != "" {
				message = strings.Replace(message, cucumber.DocstringSeparator, m.fence, 1)
			}
			if before != "" || line > len(lines) {
				message = "the file ends too soon; " + message
			} else {
				message = unexpected(strings.TrimFunc(lines[line-1], blank), m.dialect(), message)
			}
		}
		if doubt := m.doubts[line-1]; doubt != nil && strings.HasPrefix(message, "expected ") {
			// The line above may be prose that goes on here.
			errs = append(errs, doubt)
		}
		errs = append(errs, &Error{URI: uri, Line: line, Column: max(column, 1), Message: message})
	}
	if errs == nil {
		return &Error{URI: uri, Line: 1, Column: 1, Message: err.Error()}
	}
	return errors.Join(errs...)
}

func unexpected(line string, dialect *cucumber.Dialect, expected string) string {
	if slip, ok := mistypedHeading(line, dialect); ok {
		return slip.message()
	}
	if slip, ok := mistypedStep(line, dialect); ok {
		return slip.message()
	}
	return fmt.Sprintf("%s, but found %.60q", expected, line)
}

func inWords(tokens string) string {
	var words []string
	for _, name := range tokenName.FindAllStringSubmatch(tokens, -1) {
		words = append(words, tokenWords[name[1]])
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
