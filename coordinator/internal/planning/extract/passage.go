package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// passage is the selected steps, each of them whole.
type passage struct {
	document *gherkin.Document
	// lines holds those of the whole file. The passage has those from first to last, counted from 1.
	lines       []string
	first, last int
	steps       []*messages.Step
	// next follows them in their scenario or background, or is nil.
	next *messages.Step
	// scenarios holds those that run the steps: several for a background or an outline, and in a .steps file the composite step.
	scenarios []*gherkin.Scenario

	planner *plan.Planner
	// bound holds each step as the first of the scenarios runs it.
	bound []*recordv1.Step
	// placeholders holds the type of each <name> that the steps get from around them.
	placeholders map[string]string
}

func findPassage(uri, source string, first, last int) (*passage, error) {
	parse := gherkin.Parse
	if composite.IsFile(uri) {
		parse = gherkin.ParseSteps
	}
	document, err := parse(uri, source)
	if err != nil {
		return nil, err
	}
	p := &passage{document: document, lines: strings.Split(source, "\n")}
	for _, block := range blocks(document.AST.Feature) {
		steps := slices.DeleteFunc(slices.Clone(block), func(s *messages.Step) bool { return lineOf(s) > last || p.endOf(s) < first })
		if len(steps) == 0 {
			continue
		}
		if p.steps != nil {
			return nil, errors.New("select the steps of one scenario, background or composite step")
		}
		p.steps = steps
		p.next = cmp.Or(block[slices.Index(block, steps[0])+len(steps):]...)
	}
	if p.steps == nil {
		return nil, errors.New("select the steps that the composite step is to have")
	}
	p.first = lineOf(p.steps[0])
	for p.first > max(first, 1) && strings.HasPrefix(strings.TrimSpace(p.lines[p.first-2]), "#") {
		p.first--
	}
	p.last = p.endOf(p.steps[len(p.steps)-1])
	p.scenarios = slices.DeleteFunc(slices.Clone(document.Scenarios), func(s *gherkin.Scenario) bool { return !slices.Contains(s.Steps, p.steps[0]) })
	if len(p.scenarios) == 0 {
		return nil, errors.New("no scenario runs these steps yet, so nothing shows what they do. Add a scenario or a row of examples first")
	}
	return p, nil
}

// blocks returns the steps of each background and each scenario.
func blocks(feature *messages.Feature) [][]*messages.Step {
	if feature == nil {
		return nil
	}
	var all [][]*messages.Step
	add := func(background *messages.Background, scenario *messages.Scenario) {
		if background != nil {
			all = append(all, background.Steps)
		}
		if scenario != nil {
			all = append(all, scenario.Steps)
		}
	}
	for _, child := range feature.Children {
		add(child.Background, child.Scenario)
		if child.Rule == nil {
			continue
		}
		for _, inner := range child.Rule.Children {
			add(inner.Background, inner.Scenario)
		}
	}
	return all
}

func lineOf(step *messages.Step) int { return int(step.Location.Line) }

// endOf returns the last line of a step, with its table, its doc string and its marks.
func (p *passage) endOf(step *messages.Step) int {
	end := lineOf(step)
	if step.DataTable != nil {
		end = int(step.DataTable.Rows[len(step.DataTable.Rows)-1].Location.Line)
	}
	if step.DocString != nil {
		end = max(end, p.endOfDocString(step.DocString))
	}
	for next := end + 1; next <= len(p.lines); next++ {
		line := strings.TrimSpace(p.lines[next-1])
		if p.markAt(next) != "" {
			end = next
		} else if line != "" && line[0] != '#' {
			break
		}
	}
	return end
}

func (p *passage) endOfDocString(doc *messages.DocString) int {
	opening := int(doc.Location.Line)
	return opening + 1 + slices.IndexFunc(p.lines[opening:], func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), doc.Delimiter) })
}

// markAt returns the <table> or <doc string> that a line is, or "".
func (p *passage) markAt(line int) string {
	comments := p.document.AST.Comments
	i, found := slices.BinarySearchFunc(comments, line, func(c *messages.Comment, line int) int { return int(c.Location.Line) - line })
	if !found || comments[i].Text != gherkin.TableMark && comments[i].Text != gherkin.DocStringMark {
		return ""
	}
	return comments[i].Text
}

// marks returns those of the passage, each once.
func (p *passage) marks() []string {
	var marks []string
	for line := p.first; line <= p.last; line++ {
		if mark := p.markAt(line); mark != "" && !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// bind finds the owners of the steps, as only those tell a value from a word.
func (p *passage) bind(in *project) error {
	p.planner = in.planner
	p.placeholders = exampleTypes(p.scenarios, p.steps[0])
	scenario := proto.CloneOf(p.scenarios[0].Plan)
	if e := in.definitionAt(p.document.URI, scenario.GetLine()); e != nil {
		if err := p.openComposite(e, scenario); err != nil {
			return err
		}
	}
	// A step that uses a composite step keeps its binding, though it leaves the scenario.
	written := slices.Clone(scenario.GetSteps())
	faults := in.planner.Expand(scenario)
	start := slices.Index(p.scenarios[0].Steps, p.steps[0])
	p.bound = written[start:][:len(p.steps)]
	for i, step := range p.bound {
		if plan.Owner(step) != nil {
			continue
		}
		return fmt.Errorf("line %d %s. Mend that first: only a step with one owner can be shown to stay the same", lineOf(p.steps[i]), trouble(step, faults))
	}
	return nil
}

// openComposite makes a scenario of the steps of a composite step, with a reference for each <name>.
func (p *passage) openComposite(e *catalog.Entry, scenario *recordv1.Plan) error {
	if e.Err != nil {
		return fmt.Errorf("mend line %d first: %w", e.Composite.Line, e.Err)
	}
	use := composite.Use{}
	for i, name := range e.Composite.Names {
		p.placeholders["<"+name+">"] = e.Compiled.Parameters()[i].Type
		use.Values = append(use.Values, unknownValue)
	}
	if e.Composite.TakesTable() {
		use.Table = &stepv1.Table{}
	}
	if e.Composite.TakesDocString() {
		use.DocString = &stepv1.DocString{}
	}
	for i, written := range e.Composite.Steps {
		step, err := e.Composite.Fill(written, use)
		if err != nil {
			return err
		}
		scenario.Steps[i] = step
	}
	return nil
}

func faultOf(step *recordv1.Step, faults []plan.Fault) error {
	for _, fault := range faults {
		if fault.Step == step {
			return fault.Err
		}
	}
	return nil
}

func trouble(step *recordv1.Step, faults []plan.Fault) string {
	if err := faultOf(step, faults); err != nil {
		return fmt.Sprintf("cannot run (%v)", err)
	}
	if len(step.GetBindings()) > 1 {
		return "is ambiguous"
	}
	return "is undefined"
}
