package gherkin

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	messages "github.com/cucumber/messages/go/v34"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Scenario is a scenario, or one row of an outline, with the places it came from.
type Scenario struct {
	Pickle *messages.Pickle
	// Plan has the scenario's steps, bound to nothing yet.
	Plan *recordv1.Plan
	// Rule is nil outside a rule. Examples and Row are nil outside an outline.
	Rule       *messages.Rule
	Definition *messages.Scenario
	Examples   *messages.Examples
	Row        *messages.TableRow
	// RowNumber counts the rows of the examples from 1.
	RowNumber int
	// Steps holds the steps as written, those of the backgrounds first.
	Steps []*messages.Step

	feature     *messages.Feature
	backgrounds []*messages.Background
	doubts      map[int]*Error
}

func (d *Document) scenarios(pickles []*messages.Pickle) []*Scenario {
	origins, steps := d.origins()
	seen := map[string]int{}
	scenarios := make([]*Scenario, len(pickles))
	for i, pickle := range pickles {
		s := origins[pickle.AstNodeIds[len(pickle.AstNodeIds)-1]]
		s.Pickle = pickle
		s.doubts = d.doubts
		s.fillTags()
		s.Plan = &recordv1.Plan{
			Stage: recordv1.Stage_STAGE_SCENARIOS, Key: s.key(seen), Uri: d.URI, Line: uint32(pickle.Location.Line),
			Pickle: uint32(i), Feature: s.feature.Name, Name: pickle.Name,
		}
		if s.Rule != nil {
			s.Plan.Rule = &stepv1.Rule{Name: s.Rule.Name, Line: uint32(s.Rule.Location.Line)}
		}
		for _, tag := range pickle.Tags {
			s.Plan.Tags = append(s.Plan.Tags, tag.Name)
		}
		for _, step := range pickle.Steps {
			written := steps[step.AstNodeIds[0]]
			s.Steps = append(s.Steps, written)
			s.Plan.Steps = append(s.Plan.Steps, planStep(step, written, d.Language()))
		}
		scenarios[i] = s
	}
	return scenarios
}

// origins indexes, by AST id, each scenario or examples row and each step.
func (d *Document) origins() (map[string]*Scenario, map[string]*messages.Step) {
	origins := map[string]*Scenario{}
	steps := map[string]*messages.Step{}
	backgrounds := map[*messages.Rule][]*messages.Background{}
	for p := range parts(d.AST.Feature) {
		var written []*messages.Step
		switch {
		case p.background != nil:
			written = p.background.Steps
			backgrounds[p.rule] = append(backgrounds[p.rule], p.background)
		case p.scenario != nil:
			s := Scenario{Rule: p.rule, Definition: p.scenario, feature: d.AST.Feature, backgrounds: backgrounds[p.rule]}
			written = p.scenario.Steps
			origins[p.scenario.Id] = new(s)
			for _, s.Examples = range p.scenario.Examples {
				for i, row := range s.Examples.TableBody {
					s.RowNumber = i + 1
					s.Row = row
					origins[row.Id] = new(s)
				}
			}
		default:
			backgrounds[p.rule] = slices.Clone(backgrounds[nil])
		}
		for _, step := range written {
			steps[step.Id] = step
		}
	}
	return origins, steps
}

// key names a scenario by what it is called rather than where it stands. Scenarios
// that are called the same are told apart by their order.
func (s *Scenario) key(seen map[string]int) string {
	names := []string{s.Pickle.Uri, "", s.Definition.Name}
	if s.Rule != nil {
		names[1] = s.Rule.Name
	}
	if s.Row != nil {
		for _, cell := range s.Row.Cells {
			names = append(names, cell.Value)
		}
	}
	name := strings.Join(names, "\x00")
	seen[name]++
	sum := sha256.Sum256([]byte(name + "\x00" + strconv.Itoa(seen[name])))
	return hex.EncodeToString(sum[:10])
}

var keywordTypes = map[messages.PickleStepType]stepv1.KeywordType{
	messages.PickleStepType_CONTEXT: stepv1.KeywordType_KEYWORD_TYPE_GIVEN,
	messages.PickleStepType_ACTION:  stepv1.KeywordType_KEYWORD_TYPE_WHEN,
	messages.PickleStepType_OUTCOME: stepv1.KeywordType_KEYWORD_TYPE_THEN,
}

func planStep(step *messages.PickleStep, written *messages.Step, language string) *recordv1.Step {
	planned := &recordv1.Step{
		Keyword: written.Keyword, KeywordType: keywordTypes[step.Type], Text: step.Text, Line: uint32(written.Location.Line),
		Language: language,
	}
	if step.Argument == nil {
		return planned
	}
	if doc := step.Argument.DocString; doc != nil {
		planned.DocString = &stepv1.DocString{Content: doc.Content, MediaType: doc.MediaType}
	}
	if table := step.Argument.DataTable; table != nil {
		planned.Table = &stepv1.Table{}
		for _, row := range table.Rows {
			cells := make([]string, len(row.Cells))
			for i, cell := range row.Cells {
				cells[i] = cell.Value
			}
			planned.Table.Rows = append(planned.Table.Rows, &stepv1.Row{Cells: cells})
		}
	}
	return planned
}

// At says whether PATH:LINE with this line selects the scenario: its own lines do,
// and those of the examples block, backgrounds, rule and feature that it is part of.
func (s *Scenario) At(line int) bool {
	within := func(at *messages.Location, tags []*messages.Tag, last int64) bool {
		first := at.Line
		if len(tags) > 0 {
			first = tags[0].Location.Line
		}
		return first <= int64(line) && int64(line) <= max(at.Line, last)
	}
	return within(s.feature.Location, s.feature.Tags, 0) ||
		s.Rule != nil && within(s.Rule.Location, s.Rule.Tags, 0) ||
		within(s.Definition.Location, s.Definition.Tags, lastLine(s.Definition.Steps)) ||
		s.Row != nil && (within(s.Row.Location, nil, 0) || within(s.Examples.Location, s.Examples.Tags, s.Examples.TableHeader.Location.Line)) ||
		slices.ContainsFunc(s.backgrounds, func(b *messages.Background) bool { return within(b.Location, nil, lastLine(b.Steps)) })
}

func lastLine(steps []*messages.Step) int64 {
	if len(steps) == 0 {
		return 0
	}
	step := steps[len(steps)-1]
	last := step.Location.Line
	if step.DataTable != nil {
		last = step.DataTable.Rows[len(step.DataTable.Rows)-1].Location.Line
	}
	if step.DocString != nil {
		last = max(last, step.DocString.Location.Line+int64(strings.Count(step.DocString.Content, "\n"))+2)
	}
	return last
}
