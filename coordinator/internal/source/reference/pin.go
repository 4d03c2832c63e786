package reference

import (
	"regexp"
	"strconv"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// A session value that is passed to a composite step is the one that it has when that step begins. Otherwise
// "the balance is still ${session.balance}" would compare a value with itself. So the reference is pinned on
// its way in: ${session@2.balance} is read as of the start of the step's second parent, counted from the scenario.

const (
	session = "session"
	pin     = session + "@"
)

var pinned = regexp.MustCompile(`\$\{` + pin + `\d+\.`)

// InSession says whether the value is one of the session's.
func (r Reference) InSession() bool { return r.Source == session || r.Depth() > 0 }

// Depth returns that of the parent which the reference is pinned to, or 0.
func (r Reference) Depth() int {
	depth, _ := strconv.Atoi(strings.TrimPrefix(r.Source, pin))
	return depth
}

// Pin pins the session references of a text, unless they are pinned further out.
func Pin(text string, depth int) string {
	if !strings.Contains(text, "${"+session+".") {
		return text
	}
	punched, references := Punch(text, true)
	for i, r := range references {
		references[i].Path = Pin(r.Path, depth)
		if r.Source == session {
			references[i].Source = pin + strconv.Itoa(depth)
		}
	}
	return write(punched, references)
}

// PinTable returns a table whose cells are pinned.
func PinTable(table *stepv1.Table, depth int) *stepv1.Table {
	if table == nil {
		return nil
	}
	result := &stepv1.Table{}
	for _, row := range table.GetRows() {
		cells := make([]string, len(row.GetCells()))
		for i, cell := range row.GetCells() {
			cells[i] = Pin(cell, depth)
		}
		result.Rows = append(result.Rows, &stepv1.Row{Cells: cells})
	}
	return result
}

// PinDocString returns a doc string whose content is pinned.
func PinDocString(doc *stepv1.DocString, depth int) *stepv1.DocString {
	if doc == nil {
		return nil
	}
	return &stepv1.DocString{MediaType: doc.GetMediaType(), Content: Pin(doc.GetContent(), depth)}
}

// Unpinned returns a text as its author wrote it.
func Unpinned(text string) string { return pinned.ReplaceAllLiteralString(text, "${"+session+".") }
