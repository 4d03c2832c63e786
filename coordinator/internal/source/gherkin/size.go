package gherkin

import (
	"fmt"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
)

// MaxScenarioSteps is the most steps that a scenario may have.
const MaxScenarioSteps = 2000

const (
	maxPieces        = 1_000_000
	maxExpandedBytes = 256 << 20
	// overhead is about what a name, a step, a cell or a tag costs in memory, apart from its text.
	overhead = 200
)

// checkPieces limits lines, cells and tags before parsing, since the parser takes some hundred bytes for each, however short.
func checkPieces(uri string, lines []string) error {
	pieces := 0
	for i, line := range lines {
		line = strings.TrimLeftFunc(line, blank)
		if strings.HasPrefix(line, "|") {
			pieces += strings.Count(line[1:], "|")
		} else if strings.HasPrefix(line, "@") {
			pieces += strings.Count(line, "@")
		}
		pieces++
		if pieces > maxPieces {
			return &Error{URI: uri, Line: i + 1, Column: 1, Message: fmt.Sprintf("the file passes %d lines, cells and tags here; split it", maxPieces)}
		}
	}
	return nil
}

// share is what a feature or a rule adds to each of its scenarios.
type share struct{ bytes, steps int }

// checkSize refuses a small file that its outlines, backgrounds and tags would blow up,
// before that happens.
func (d *Document) checkSize() error {
	feature := share{bytes: len(d.AST.Feature.Name) + tagsSize(d.AST.Feature.Tags)}
	var rule share
	for p := range parts(d.AST.Feature) {
		switch {
		case p.background != nil:
			owner := &feature
			if p.rule != nil {
				owner = &rule
			}
			size, _ := measure(texts(p.background.Steps))
			owner.bytes += size
			owner.steps = len(p.background.Steps)
			continue
		case p.scenario == nil:
			rule = share{bytes: len(p.rule.Name) + tagsSize(p.rule.Tags)}
			continue
		}
		at := &Error{URI: d.URI, Line: int(p.scenario.Location.Line), Column: int(p.scenario.Location.Column)}
		if len(p.scenario.Steps)+feature.steps+rule.steps > MaxScenarioSteps {
			at.Message = fmt.Sprintf("the scenario has more than %d steps; split it", MaxScenarioSteps)
			return at
		}
		d.Size += expandedSize(p.scenario, feature.bytes+rule.bytes)
		if d.Size > maxExpandedBytes {
			at.Message = fmt.Sprintf("with its examples filled in, the file passes %d MiB here; split it", maxExpandedBytes>>20)
			return at
		}
	}
	return nil
}

func tagsSize(tags []*messages.Tag) (size int) {
	for _, tag := range tags {
		size += overhead/2 + len(tag.Name)
	}
	return size
}

// expandedSize stops counting once it has passed the limit.
func expandedSize(scenario *messages.Scenario, inherited int) int {
	templates := append(texts(scenario.Steps), scenario.Name)
	size, placeholders := measure(templates)
	size += inherited + tagsSize(scenario.Tags)
	total := size
	for _, examples := range scenario.Examples {
		each := size + tagsSize(examples.Tags)
		inTags := 0
		for _, tag := range templateTags(scenario, examples) {
			inTags += strings.Count(tag.Name, "<")
		}
		for _, row := range examples.TableBody {
			widest := 0
			nested := false
			for _, cell := range row.Cells {
				widest = max(widest, len(cell.Value))
				nested = nested || strings.ContainsAny(cell.Value, "<>")
			}
			total += inTags * max(widest, len(examples.Name))
			if nested {
				total += each + growth(templates, examples.TableHeader, row)
			} else {
				total += each + placeholders*widest
			}
			if total > maxExpandedBytes {
				return total
			}
		}
	}
	return total
}

// growth fills a row in as Cucumber does, column by column, so that a value's own placeholders are filled in too.
func growth(templates []string, header, row *messages.TableRow) (grown int) {
	for _, text := range templates {
		for i, column := range header.Cells {
			placeholder := "<" + column.Value + ">"
			value := row.Cells[i].Value
			grown += strings.Count(text, placeholder) * len(value)
			if grown > maxExpandedBytes {
				return grown
			}
			text = strings.ReplaceAll(text, placeholder, value)
		}
	}
	return grown
}

func measure(texts []string) (size, placeholders int) {
	for _, text := range texts {
		size = size + overhead + len(text)
		placeholders += strings.Count(text, "<")
	}
	return size, placeholders
}

// texts returns each text of some steps that an outline fills in.
func texts(steps []*messages.Step) (all []string) {
	for _, step := range steps {
		all = append(all, step.Text)
		if step.DocString != nil {
			all = append(all, step.DocString.Content, step.DocString.MediaType)
		}
		if step.DataTable != nil {
			for _, row := range step.DataTable.Rows {
				for _, cell := range row.Cells {
					all = append(all, cell.Value)
				}
			}
		}
	}
	return all
}
