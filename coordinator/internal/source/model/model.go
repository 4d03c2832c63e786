// Package model reads models of what to test, in Stepmesh's sentences (.cdt) and in PICT's
// format (.pict), and generates their suites. It does no I/O.
package model

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

const (
	maxBytes     = 1 << 20
	maxLineBytes = 64 << 10
	// maxItemBytes limits a name, or a name with its value.
	maxItemBytes   = 2000
	maxCategories  = 500
	maxChoices     = 3000
	maxConstraints = 2000
	// maxWords and maxDepth limit one constraint, and maxTerms all of them.
	maxWords = 2000
	maxDepth = 50
	maxTerms = 100_000
	// maxSubModels is low, because each takes a search of its own.
	maxSubModels = 20
	// maxFaults is how many errors, or findings of one kind, are reported.
	maxFaults = 50
	maxCited  = 20
)

// Model is a file that has been read.
type Model struct {
	URI, Name string
	// Categories has the inputs, and then the results.
	Categories []*Category
	Inputs     int
	// Strength is the one that holds unless another is asked for.
	Strength int

	constraints []*constraint
	written     *Table
	script      script
	// rulesOnly says that constraints only forbid, and need not be exercised.
	rulesOnly bool
	subModels []solve.Group
	// remarks are the findings that were made while reading.
	remarks []Finding
}

// Category is one thing that a test chooses, or one result that it expects.
type Category struct {
	Name    string
	Line    int
	Choices []*Choice

	plainName string
}

// Choice is one of a category's.
type Choice struct {
	Name string
	// Value is what stands for it in a step.
	Value string
	Once  bool
	Line  int

	// aliases take turns with the value.
	aliases  []string
	weight   int
	negative bool
}

type constraint struct {
	line       int
	text       string
	when, then *solve.Formula
}

// Parse reads a model, as PICT's if its name ends in .pict. An error joins one [*gherkin.Error] for each fault.
func Parse(uri, source string) (*Model, error) {
	r := &reader{Model: &Model{URI: uri, Name: tidy(strings.TrimSuffix(path.Base(uri), path.Ext(uri))), Strength: 1}}
	lines := text.Lines(source)
	switch long := slices.IndexFunc(lines, func(l string) bool { return len(l) > maxLineBytes }); {
	case long >= 0:
		r.fail(long+1, "the line is longer than the limit of %d KiB; split it", maxLineBytes>>10)
	case len(source) > maxBytes:
		r.fail(1, "the model is larger than the limit of %d MiB; split it", maxBytes>>20)
	case strings.EqualFold(path.Ext(uri), ".pict"):
		r.readPICT(lines)
	default:
		r.readCDT(lines)
	}
	if r.faults != nil {
		gherkin.NameInvisible(r.faults, lines)
		return nil, gherkin.Join(r.faults)
	}
	return r.Model, nil
}

// reader is a model in the making.
type reader struct {
	*Model
	faults         []*gherkin.Error
	choices, terms int
}

func (m *Model) fault(line int, format string, args ...any) *gherkin.Error {
	return &gherkin.Error{URI: m.URI, Line: line, Column: 1, Message: fmt.Sprintf(format, args...)}
}

func (r *reader) fail(line int, format string, args ...any) {
	if len(r.faults) < maxFaults {
		r.faults = append(r.faults, r.fault(line, format, args...))
	}
}

func (r *reader) remark(line int, format string, args ...any) {
	if len(r.remarks) < maxFaults {
		r.remarks = append(r.remarks, Finding{r.URI, line, UnknownName, fmt.Sprintf(format, args...)})
	}
}

func (r *reader) addCategory(c *Category) {
	seen := map[string]bool{}
	r.choices += len(c.Choices)
	c.plainName = plain(c.Name)
	switch earlier := r.column(c.Name); {
	case len(r.Categories) == maxCategories || r.choices > maxChoices:
		if r.faults == nil {
			r.fail(c.Line, "the model passes the limit of %d categories or %d choices here; split it", maxCategories, maxChoices)
		}
		return
	case c.Name == "" && !r.rulesOnly:
		r.fail(c.Line, "a name is missing before the colon")
	case earlier >= 0:
		r.fail(c.Line, "%q is already defined on line %d; rename one of them", c.Name, r.Categories[earlier].Line)
	case len(c.Choices) == 0:
		r.fail(c.Line, "%q has no choices; list them after the colon, with commas between", c.Name)
	}
	for _, choice := range c.Choices {
		if len(choice.Name)+len(c.Name)+len(strings.Join(choice.aliases, "")) > maxItemBytes {
			r.fail(choice.Line, "a name is longer than the limit of %d bytes; shorten it", maxItemBytes)
		}
		name := key(choice.Name)
		if seen[name] && !r.rulesOnly {
			r.fail(choice.Line, "%s has the choice %q twice; remove one", c.Name, choice.Name)
		}
		seen[name] = true
	}
	r.Categories = append(r.Categories, c)
}

func (r *reader) addConstraint(c *constraint) {
	r.terms += c.when.Size() + c.then.Size()
	if len(r.constraints) < maxConstraints && r.terms <= maxTerms {
		r.constraints = append(r.constraints, c)
	} else if r.faults == nil {
		r.fail(c.line, "the model passes the limit of %d constraints or %d terms in them here; split it", maxConstraints, maxTerms)
	}
}

// column finds a category by its name, in any case.
func (m *Model) column(name string) int {
	name = plain(name)
	for i, c := range m.Categories {
		if strings.EqualFold(c.plainName, name) {
			return i
		}
	}
	return -1
}

// Names returns those of the categories.
func (m *Model) Names() []string {
	names := make([]string, len(m.Categories))
	for i, c := range m.Categories {
		names[i] = c.Name
	}
	return names
}

func (c *Category) names() []string {
	names := make([]string, len(c.Choices))
	for i, choice := range c.Choices {
		names[i] = choice.Name
	}
	return names
}

func (m *Model) sizes() []int {
	sizes := make([]int, len(m.Categories))
	for i, c := range m.Categories {
		sizes[i] = len(c.Choices)
	}
	return sizes
}

func (m *Model) is(cell solve.Cell) *solve.Formula {
	return solve.Is(cell.Column, len(m.Categories[cell.Column].Choices), cell.Value)
}

func (m *Model) choice(cell solve.Cell) *Choice { return m.Categories[cell.Column].Choices[cell.Value] }

// say words cells as a constraint would.
func (m *Model) say(cells ...solve.Cell) string {
	parts := make([]string, len(cells))
	for i, cell := range cells {
		parts[i] = m.Categories[cell.Column].Name + " is " + m.choice(cell).Name
	}
	return strings.Join(parts, " and ")
}

// cite names constraints by their numbers and lines.
func (m *Model) cite(constraints ...int) string {
	var numbers, lines []string
	if len(constraints) > maxCited {
		return fmt.Sprintf("%d constraints, which include %s", len(constraints), m.cite(constraints[:maxCited]...))
	}
	for _, i := range constraints {
		numbers = append(numbers, strconv.Itoa(i+1))
		lines = append(lines, strconv.Itoa(m.constraints[i].line))
	}
	s := plural(len(constraints))
	return fmt.Sprintf("constraint%s %s (line%s %s)", s, list(numbers), s, list(lines))
}

func plural(n int) string {
	if n == 1 {
		return ""
	}
	return "s"
}

func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
