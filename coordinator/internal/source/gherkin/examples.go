package gherkin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/internal/invisible"
)

// pipes holds the pipe and the characters that look like it.
const pipes = "|｜￨│┃║¦ǀ∣❘"

// checkRows finds a row that was taken for the description of its examples.
func (d *Document) checkRows(description []proseLine) error {
	for _, line := range description {
		letters := []rune(asSeen(line.text))
		var message string
		switch {
		case len(letters) == 0:
			continue
		case letters[0] != '|' && strings.ContainsRune(pipes, letters[0]):
			message = fmt.Sprintf("the row starts with %q (%U), which is no pipe, so it would be lost; write |", letters[0], letters[0])
		case letters[0] == '|' || strings.ContainsRune(pipes, letters[len(letters)-1]):
			message = "the row has no opening pipe, so it would be lost; start the row with |"
		default:
			continue
		}
		return &Error{URI: d.URI, Line: line.number, Column: line.column, Message: message}
	}
	return nil
}

// asSeen returns a text as an editor shows it.
func asSeen(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case invisible.Is(r):
			return -1
		}
		return r
	}, text))
}

// checkColumns finds each outline with a placeholder that looks like a column, and is not filled in by it.
func (d *Document) checkColumns(lines []string) error {
	var faults []*Error
	for p := range parts(d.AST.Feature) {
		if p.scenario == nil || len(p.scenario.Examples) == 0 || len(faults) == maxFaults {
			continue
		}
		if fault := d.lookalikeColumn(p.scenario, lines); fault != nil {
			faults = append(faults, fault)
		}
	}
	return Join(faults)
}

var anyPlaceholder = regexp.MustCompile(`<([^<>\n]+)>`)

// placeholdersAsSeen returns the names in an outline's steps, by how they look.
func placeholdersAsSeen(outline *messages.Scenario) map[string][]string {
	names := map[string][]string{}
	known := map[string]bool{}
	for _, text := range texts(outline.Steps) {
		for _, found := range anyPlaceholder.FindAllStringSubmatch(text, -1) {
			if name := found[1]; !known[name] {
				known[name] = true
				names[asSeen(name)] = append(names[asSeen(name)], name)
			}
		}
	}
	return names
}

func (d *Document) lookalikeColumn(outline *messages.Scenario, lines []string) *Error {
	names := placeholdersAsSeen(outline)
	for _, examples := range outline.Examples {
		if examples.TableHeader == nil {
			continue
		}
		columns := map[string]bool{}
		for _, cell := range examples.TableHeader.Cells {
			columns[cell.Value] = true
		}
		for _, cell := range examples.TableHeader.Cells {
			for _, name := range names[asSeen(cell.Value)] {
				if !columns[name] && strings.ContainsFunc(name+cell.Value, invisible.Is) {
					return d.columnFault(outline, name, cell, lines)
				}
			}
		}
	}
	return nil
}

// columnFault stands on the line that has the invisible character.
func (d *Document) columnFault(outline *messages.Scenario, name string, column *messages.TableCell, lines []string) *Error {
	message := fmt.Sprintf("%q would not be filled in, since it differs from the column %q by a character that cannot be seen", "<"+name+">", column.Value)
	fault := &Error{URI: d.URI, Line: int(column.Location.Line), Column: int(column.Location.Column), Message: message}
	if strings.ContainsFunc(column.Value, invisible.Is) {
		return fault
	}
	below := int(outline.Location.Line)
	if i := slices.IndexFunc(lines[below:], func(line string) bool { return strings.Contains(line, "<"+name+">") }); i >= 0 {
		fault.Line = below + i + 1
		fault.Column = indentOf(lines[below+i]) + 1
	}
	return fault
}
