// Package composite reads .steps files, which define sentences from other sentences,
// and puts values in the place of their parameters. It matches nothing, and does no I/O.
package composite

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Extension is that of the files.
const Extension = ".steps"

// IsFile says whether a file's name is that of a file of composite steps.
func IsFile(path string) bool { return strings.EqualFold(filepath.Ext(path), Extension) }

// Definition is one composite step. Nothing may change it.
type Definition struct {
	URI  string
	Line uint32
	// Heading is as it is written. Expression is the Cucumber Expression that it stands for, and Names holds those of its parameters.
	Heading, Expression string
	Names               []string
	Description         string
	Tags                []string
	Steps               []*Step
	// Suspects are the lines of its description that are mistyped steps if a pattern matches them.
	Suspects []gherkin.Suspect
	// Doubt, unless it is nil, is the fault to report if no pattern matches its first step.
	Doubt *gherkin.Error
	// Warnings says what may be a mistake, and does not keep it from being used.
	Warnings []*gherkin.Error
}

// Step is one of a definition, as it is written.
type Step struct {
	*recordv1.Step
	// GetsTable and GetsDocString say that it gets those of the step that uses the definition.
	GetsTable, GetsDocString bool
	// OwedBy is the team that a comment assigns it to.
	OwedBy string
}

// TakesTable says whether the step that uses the definition needs a table.
func (d *Definition) TakesTable() bool {
	return slices.ContainsFunc(d.Steps, func(s *Step) bool { return s.GetsTable })
}

// TakesDocString says whether the step that uses the definition needs a doc string.
func (d *Definition) TakesDocString() bool {
	return slices.ContainsFunc(d.Steps, func(s *Step) bool { return s.GetsDocString })
}

// Parse reads a file. An error joins one [*gherkin.Error] for each fault.
func Parse(uri, source string) ([]*Definition, error) {
	document, err := gherkin.ParseSteps(uri, source)
	if err != nil {
		return nil, err
	}
	r := &reader{uri: uri, owed: document.Assignments()}
	for _, scenario := range document.Scenarios {
		r.define(scenario)
	}
	for _, comment := range document.AST.Comments {
		if comment.Text == gherkin.TableMark || comment.Text == gherkin.DocStringMark {
			r.mark(uint32(comment.Location.Line), comment.Text)
		}
	}
	for _, suspect := range document.Suspects {
		d := r.above(uint32(suspect.Error.Line))
		d.Suspects = append(d.Suspects, suspect)
	}
	for _, d := range r.definitions {
		r.checkBody(d)
		r.checkNames(d)
	}
	if r.faults != nil {
		slices.SortStableFunc(r.faults, func(a, b *gherkin.Error) int { return a.Line - b.Line })
		gherkin.NameInvisible(r.faults, text.Lines(source))
		return nil, gherkin.Join(r.faults)
	}
	return r.definitions, nil
}

type reader struct {
	uri         string
	owed        map[uint32]string
	definitions []*Definition
	faults      []*gherkin.Error
}

func (r *reader) at(line uint32, format string, args ...any) *gherkin.Error {
	return &gherkin.Error{URI: r.uri, Line: int(line), Column: 1, Message: fmt.Sprintf(format, args...)}
}

func (r *reader) refuse(line uint32, format string, args ...any) {
	r.faults = append(r.faults, r.at(line, format, args...))
}

func (r *reader) define(scenario *gherkin.Scenario) {
	d := &Definition{
		URI: r.uri, Line: scenario.Plan.GetLine(), Heading: strings.Join(strings.Fields(scenario.Plan.GetName()), " "),
		Description: strings.Join(strings.Fields(scenario.Definition.Description), " "), Tags: scenario.Plan.GetTags(),
	}
	for _, step := range scenario.Plan.GetSteps() {
		d.Steps = append(d.Steps, &Step{Step: step, OwedBy: r.owed[step.GetLine()]})
	}
	// What a step with a parameter matches is not known until it is used.
	if len(d.Steps) > 0 && !strings.Contains(d.Steps[0].GetText(), "<") {
		d.Doubt = scenario.Doubt(d.Steps[0].GetLine())
	}
	if err := d.readHeading(); err != nil {
		r.refuse(d.Line, "%v", err)
		return
	}
	r.definitions = append(r.definitions, d)
}

// above returns the definition that a line belongs to, or an empty one.
func (r *reader) above(line uint32) *Definition {
	next, _ := slices.BinarySearchFunc(r.definitions, line, func(d *Definition, line uint32) int { return int(d.Line) - int(line) })
	if next == 0 {
		return &Definition{}
	}
	return r.definitions[next-1]
}

func (r *reader) mark(line uint32, mark string) {
	steps := r.above(line).Steps
	next, _ := slices.BinarySearchFunc(steps, line, func(s *Step, line uint32) int { return int(s.GetLine()) - int(line) })
	if next == 0 {
		r.refuse(line, "%s belongs on the line below a step", mark)
		return
	}
	step := steps[next-1]
	step.GetsTable = step.GetsTable || mark == gherkin.TableMark
	step.GetsDocString = step.GetsDocString || mark == gherkin.DocStringMark
	if step.GetsTable && step.GetTable() != nil || step.GetsDocString && step.GetDocString() != nil {
		r.refuse(line, "the step above has a %s of its own, so it cannot get %s", strings.Trim(mark, "<>"), mark)
	}
}

func (r *reader) checkBody(d *Definition) {
	takes := d.TakesTable() || d.TakesDocString()
	switch colon := strings.HasSuffix(d.Heading, ":"); {
	case d.Steps == nil:
		r.refuse(d.Line, "the composite step has no steps, so it would pass and test nothing")
	case colon && !takes:
		r.refuse(d.Line, `the heading ends in ":", so it takes a table or a doc string, and no step gets that. Write %s or %s on the line below a step`,
			gherkin.TableMark, gherkin.DocStringMark)
	case takes && !colon:
		r.refuse(d.Line, `a step below gets a table or a doc string, so the heading must end in ":"`)
	}
}
