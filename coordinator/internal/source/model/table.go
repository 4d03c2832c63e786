package model

import (
	"fmt"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// unfilled stands in a cell whose result nobody has given.
const unfilled = "?"

// Table holds tests that exist already.
type Table struct {
	uri    string
	blocks []*messages.Examples
	// concrete says that a cell is a value rather than a name, if it could be either.
	concrete bool
}

// readTests has Cucumber's parser read the table, on its own lines.
func (r *reader) readTests(lines []line) {
	if lines == nil {
		return
	}
	const before = "Feature:\nScenario Outline:\nExamples:\n"
	rows := make([]string, lines[len(lines)-1].number)
	for _, l := range lines {
		if l.text[0] != '|' || !strings.HasSuffix(l.text, "|") {
			r.fail(l.number, "expected a row that starts and ends with |, but found %.60q", l.text)
			return
		}
		rows[l.number-1] = l.text
	}
	shift := strings.Count(before, "\n")
	d, err := gherkin.Parse(r.URI, before+strings.Join(rows, "\n"))
	if err != nil {
		for _, fault := range gherkin.Errors(err) {
			r.fail(fault.Line-shift, "%s", fault.Message)
		}
		return
	}
	block := d.AST.Feature.Children[0].Scenario.Examples[0]
	for _, row := range append(slices.Clip(block.TableBody), block.TableHeader) {
		row.Location.Line -= int64(shift)
	}
	r.written = &Table{uri: r.URI, blocks: []*messages.Examples{block}}
}

// Examples returns the rows of a feature file's outline that has the most of the model's categories as columns.
func (m *Model) Examples(d *gherkin.Document) (*Table, error) {
	t := &Table{uri: d.URI, concrete: true}
	most := 0
	for _, s := range d.Scenarios {
		if s.Row == nil || slices.Contains(t.blocks, s.Examples) {
			continue
		}
		shared := 0
		for _, cell := range s.Examples.TableHeader.Cells {
			if m.column(tidy(cell.Value)) >= 0 {
				shared++
			}
		}
		if shared > most {
			most = shared
			t.blocks = nil
		}
		if shared == most {
			t.blocks = append(t.blocks, s.Examples)
		}
	}
	if most == 0 {
		return nil, fmt.Errorf("%s: no Examples table has a column that is a category of %s; name the columns %s", d.URI, m.URI, list(m.Names()))
	}
	return t, nil
}

// Test is one row.
type Test struct {
	// Row has the position of each category's choice. A result that nobody gave is [solve.Open].
	Row solve.Row
	// URI and Line say where it was written. They are empty for one that was generated.
	URI  string
	Line int

	// aliases has, by column, what stands in a step in place of a choice's value.
	aliases map[int]string
}

// validate returns the valid tests of the tables, and reports the others.
func (a *analysis) validate(tables ...*Table) ([]Test, error) {
	var tests []Test
	for _, t := range tables {
		if t == nil {
			continue
		}
		for _, block := range t.blocks {
			columns, err := a.columns(t, block.TableHeader)
			if err != nil {
				return nil, err
			}
			if len(tests)+len(block.TableBody) > solve.MaxRows {
				return nil, fmt.Errorf("%s: there are more than %d rows; split the table", t.uri, solve.MaxRows)
			}
			tests = a.validateRows(t, columns, block.TableBody, tests)
		}
	}
	return tests, a.tooHard()
}

func (a *analysis) validateRows(t *Table, columns []int, rows []*messages.TableRow, tests []Test) []Test {
	for _, written := range rows {
		row, flaw := a.row(t, columns, written)
		// A suite that was generated earlier repeats the model's own rows.
		if flaw == "" && slices.ContainsFunc(tests, func(other Test) bool { return other.URI != t.uri && a.completes(row, other.Row) }) {
			continue
		}
		if flaw == "" {
			flaw = a.flaw(row, tests)
		}
		if line := int(written.Location.Line); flaw == "" {
			tests = append(tests, Test{row, t.uri, line, a.writtenAliases(row, columns, written)})
		} else {
			a.findings = append(a.findings, Finding{t.uri, line, invalidRow, "the row is left out: " + flaw})
		}
	}
	return tests
}

// writtenAliases returns the cells of a row whose choices have aliases, so that they stay as they were written.
func (a *analysis) writtenAliases(row solve.Row, columns []int, written *messages.TableRow) map[int]string {
	aliases := map[int]string{}
	for i, column := range columns {
		if column < 0 || row[column] == solve.Open {
			continue
		}
		choice := a.Categories[column].Choices[row[column]]
		if text := written.Cells[i].Value; choice.aliases != nil && slices.Contains(choice.values(), text) {
			aliases[column] = text
		}
	}
	return aliases
}

// completes says whether a row has all that another has. If so, the other takes on its cells.
func (a *analysis) completes(row, other solve.Row) bool {
	for column, value := range other {
		if value != solve.Open && value != row[column] && (column < a.Inputs || row[column] != solve.Open) {
			return false
		}
	}
	merged := slices.Clone(other)
	for column, value := range row {
		merged[column] = max(merged[column], value)
	}
	if a.valid.Find(a.valid.Filled(merged)) != nil {
		copy(other, merged)
		return true
	}
	return false
}

// columns returns the category of each cell of a header, or -1.
func (a *analysis) columns(t *Table, header *messages.TableRow) ([]int, error) {
	var columns []int
	line := int(header.Location.Line)
	absent := a.Names()
	for _, cell := range header.Cells {
		column := a.column(tidy(cell.Value))
		if column >= 0 && slices.Contains(columns, column) {
			return nil, &gherkin.Error{URI: t.uri, Line: line, Column: 1, Message: fmt.Sprintf("the column %q is there twice; remove one", cell.Value)}
		}
		columns = append(columns, column)
		absent = slices.DeleteFunc(absent, func(name string) bool { return strings.EqualFold(name, tidy(cell.Value)) })
	}
	for i, cell := range header.Cells {
		if columns[i] >= 0 {
			continue
		}
		if nearest := spelling.Nearest(cell.Value, absent); nearest != "" && spelling.Distance(cell.Value, nearest) <= 1+len(nearest)/4 {
			return nil, &gherkin.Error{URI: t.uri, Line: line, Column: 1, Message: "there is no category " + suggest(cell.Value, nearest)}
		}
		a.findings = append(a.findings, Finding{t.uri, line, otherColumn, fmt.Sprintf("the column %q is no category, and is left out", cell.Value)})
	}
	return columns, nil
}

func (a *analysis) row(t *Table, columns []int, written *messages.TableRow) (row solve.Row, flaw string) {
	row = slices.Repeat(solve.Row{solve.Open}, len(a.Categories))
	for i, cell := range written.Cells {
		if columns[i] < 0 {
			continue
		}
		c := a.Categories[columns[i]]
		var valued []int
		for value, choice := range c.Choices {
			if strings.TrimSpace(choice.Value) == cell.Value || slices.Contains(choice.aliases, cell.Value) {
				valued = append(valued, value)
			}
		}
		switch named := c.find(unquoted(cell.Value)); {
		case cell.Value == unfilled || cell.Value == "" && (!t.concrete || valued == nil):
		case len(valued) == 1 && (t.concrete || named < 0):
			row[columns[i]] = valued[0]
		case named >= 0:
			row[columns[i]] = named
		case valued != nil:
			return nil, fmt.Sprintf("%q is the value of several choices of %s; write the choice's name", cell.Value, c.Name)
		default:
			return nil, c.noChoice(cell.Value)
		}
	}
	return row, ""
}

// flaw says why a row cannot join the earlier ones, if it cannot.
func (a *analysis) flaw(row solve.Row, earlier []Test) string {
	if cells := a.valid.Filled(row); a.valid.Find(cells) == nil {
		if len(a.findings) >= maxFaults || a.free.Strained() {
			return "it breaks a constraint"
		}
		return "it breaks " + a.cite(a.blame(cells)...)
	}
	a.derive(row)
	for _, t := range a.targets {
		if !t.once || !t.shown.Holds(row) {
			continue
		}
		if i := slices.IndexFunc(earlier, func(other Test) bool { return t.shown.Holds(other.Row) }); i >= 0 {
			return fmt.Sprintf("%q is marked (S), and the row on line %d has it already", t.label, earlier[i].Line)
		}
	}
	return ""
}
