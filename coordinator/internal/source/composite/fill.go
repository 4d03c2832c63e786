package composite

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// maxValueBytes bounds the values that one step gets. Each level of composite steps could multiply them.
const maxValueBytes = 8 << 20

// Use is what one use gives a definition.
type Use struct {
	// Values holds one for each parameter, as text that may have references.
	Values    []string
	Table     *stepv1.Table
	DocString *stepv1.DocString
}

// Fill returns one of the definition's steps with the values of a use, bound to nothing yet.
func (d *Definition) Fill(written *Step, use Use) (*recordv1.Step, error) {
	f := &filler{names: d.Names, values: use.Values}
	inner := &recordv1.Inner{Location: &stepv1.Location{File: d.URI, Line: written.GetLine()}}
	inner.Template, inner.Values = f.punch(written.GetText())
	step := &recordv1.Step{
		Keyword: written.GetKeyword(), KeywordType: written.GetKeywordType(), Language: written.GetLanguage(), Inner: inner,
		Text: f.join(inner.GetTemplate(), inner.GetValues()), Table: f.table(written.GetTable()), DocString: f.docString(written.GetDocString()),
	}
	if written.GetsTable {
		step.Table = use.Table
	}
	if written.GetsDocString {
		step.DocString = use.DocString
	}
	return step, f.err
}

// filler keeps its first error, and does no work after it.
type filler struct {
	names, values []string
	bytes         int
	err           error
}

var holeOrPlaceholder = regexp.MustCompile(pattern.Hole + `|` + placeholder.String())

// punch returns a text with a hole for each reference and each <name>, and what fills them.
func (f *filler) punch(text string) (string, []string) {
	punched, references := reference.Punch(text, true)
	var values []string
	punched = holeOrPlaceholder.ReplaceAllStringFunc(punched, func(part string) string {
		if part == pattern.Hole {
			values = append(values, f.reference(references[0]))
			references = references[1:]
			return part
		}
		found := placeholder.FindStringSubmatch(part)
		i := slices.Index(f.names, found[2])
		if i < 0 {
			return part[len(found[1]):]
		}
		values = append(values, f.values[i])
		return found[1] + pattern.Hole
	})
	return punched, values
}

// reference fills in the names inside a reference.
func (f *filler) reference(r reference.Reference) string {
	if !placeholder.MatchString(r.Path) {
		return r.String()
	}
	filled := reference.Reference{Source: r.Source, Path: f.fill(r.Path)}
	_, read := reference.Punch(filled.String(), true)
	if f.err == nil && !slices.Equal(read, []reference.Reference{filled}) {
		f.err = fmt.Errorf("%v: %w", r, reference.ErrNoName)
	}
	return filled.String()
}

func (f *filler) fill(text string) string { return f.join(f.punch(text)) }

func (f *filler) join(punched string, values []string) string {
	for _, value := range values {
		f.bytes += len(value)
	}
	if f.err == nil && f.bytes > maxValueBytes {
		f.err = fmt.Errorf("the step's values come to more than %d MiB", maxValueBytes>>20)
	}
	if f.err != nil {
		return ""
	}
	var text string
	text, f.err = reference.Join(punched, values)
	return text
}

func (f *filler) docString(written *stepv1.DocString) *stepv1.DocString {
	if written == nil {
		return nil
	}
	return &stepv1.DocString{Content: f.fill(written.GetContent()), MediaType: f.fill(written.GetMediaType())}
}

func (f *filler) table(written *stepv1.Table) *stepv1.Table {
	if written == nil {
		return nil
	}
	table := &stepv1.Table{}
	for _, row := range written.GetRows() {
		cells := make([]string, len(row.GetCells()))
		for i, cell := range row.GetCells() {
			cells[i] = f.fill(cell)
		}
		table.Rows = append(table.Rows, &stepv1.Row{Cells: cells})
	}
	return table
}
