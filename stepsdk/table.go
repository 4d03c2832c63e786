package stepsdk

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// DocString is the block of text below a step.
type DocString struct {
	Content   string
	MediaType string
}

// Table is the table below a step, row by row, with its header if it has one.
type Table [][]string

// Maps returns each row after the first, keyed by the cells of the first.
func (t Table) Maps() []map[string]string {
	var rows []map[string]string
	for _, cells := range t[min(1, len(t)):] {
		row := map[string]string{}
		for i, name := range t[0] {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// Transpose swaps rows and columns.
func (t Table) Transpose() Table {
	var columns Table
	for _, row := range t {
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, nil)
			}
			columns[i] = append(columns[i], cell)
		}
	}
	return columns
}

// Diff returns nil if actual has the same cells in the same order, and otherwise an
// error that shows the rows which are missing and those which are not expected.
func (t Table) Diff(actual Table) error {
	if slices.EqualFunc(t, actual, slices.Equal) {
		return nil
	}
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 1, ' ', 0)
	write := func(mark string, rows Table) {
		for _, row := range rows {
			fmt.Fprintf(w, "%s |\t%s\t|\n", mark, strings.Join(row, "\t|\t"))
		}
	}
	for i, row := range t {
		if at := slices.IndexFunc(actual, func(other []string) bool { return slices.Equal(row, other) }); at >= 0 {
			write("+", actual[:at])
			write(" ", t[i:i+1])
			actual = actual[at+1:]
		} else {
			write("-", t[i:i+1])
		}
	}
	write("+", actual)
	_ = w.Flush()
	return fmt.Errorf("the tables differ (- missing, + not expected):\n%s", strings.TrimSuffix(out.String(), "\n"))
}

func fillDocString(step *stepv1.Step) (reflect.Value, error) {
	return reflect.ValueOf(DocString{Content: step.GetDocString().GetContent(), MediaType: step.GetDocString().GetMediaType()}), nil
}

func fillTable(step *stepv1.Step) (reflect.Value, error) { return reflect.ValueOf(tableOf(step)), nil }

func tableOf(step *stepv1.Step) Table {
	var table Table
	for _, row := range step.GetTable().GetRows() {
		table = append(table, slices.Clone(row.GetCells()))
	}
	return table
}
