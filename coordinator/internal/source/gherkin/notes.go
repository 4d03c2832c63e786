package gherkin

import (
	"regexp"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
)

var owedBy = regexp.MustCompile(`(?i)^\s*#\s*owed by:?\s+(?:team\s+)?(\S+)\s*$`)

// Assignments returns, by line, the team that a comment such as "# owed by: finance" just above that line names.
func (d *Document) Assignments() map[uint32]string {
	teams := map[uint32]string{}
	for _, comment := range d.AST.Comments {
		if found := owedBy.FindStringSubmatch(strings.Map(plainBlank, comment.Text)); found != nil {
			teams[uint32(comment.Location.Line)+1] = strings.ToLower(found[1])
		}
	}
	return teams
}

func plainBlank(r rune) rune {
	if blank(r) {
		return ' '
	}
	return r
}

// Placeholder is a <name> in an outline's step that its examples have no column for.
type Placeholder struct {
	Name string
	// Step is the position of the step in the scenario.
	Step int
	// InText says that it stands in the step's own text, not in its table or doc string.
	InText  bool
	Columns []string
}

var placeholder = regexp.MustCompile(`<(\pL[\pL\pN _.-]*)>`)

// Placeholders returns those that stay unfilled. An element of markup that has a closing tag is none.
func (s *Scenario) Placeholders() []Placeholder {
	if s.Row == nil {
		return nil
	}
	var columns []string
	for _, cell := range s.Examples.TableHeader.Cells {
		columns = append(columns, cell.Value)
	}
	var unfilled []Placeholder
	for i := len(s.Steps) - len(s.Definition.Steps); i < len(s.Steps); i++ {
		for _, text := range texts(s.Steps[i : i+1]) {
			for _, found := range placeholder.FindAllStringSubmatch(text, -1) {
				if name := found[1]; !slices.Contains(columns, name) && !strings.Contains(text, "</"+name+">") {
					unfilled = append(unfilled, Placeholder{name, i, text == s.Steps[i].Text, columns})
				}
			}
		}
	}
	return unfilled
}

// EmptyExamples returns the examples blocks that have no row, so that their outline never runs with them.
func (d *Document) EmptyExamples() []*messages.Examples {
	var empty []*messages.Examples
	if d.AST.Feature == nil {
		return nil
	}
	for p := range parts(d.AST.Feature) {
		if p.scenario != nil {
			empty = append(empty, slices.DeleteFunc(slices.Clone(p.scenario.Examples), func(e *messages.Examples) bool { return len(e.TableBody) > 0 })...)
		}
	}
	return empty
}

// Tags returns every tag, wherever it stands: as it is written, and as an outline's rows fill it in.
func (d *Document) Tags() []*messages.Tag {
	if d.AST.Feature == nil {
		return nil
	}
	tags := slices.Clone(d.AST.Feature.Tags)
	for p := range parts(d.AST.Feature) {
		switch {
		case p.scenario != nil:
			tags = append(tags, p.scenario.Tags...)
			tags = append(tags, filledTags(p.scenario)...)
			for _, examples := range p.scenario.Examples {
				tags = append(tags, examples.Tags...)
			}
		case p.background == nil:
			tags = append(tags, p.rule.Tags...)
		}
	}
	return tags
}
