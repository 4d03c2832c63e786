package report

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/internal/mask"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// RowState is what every view calls the state of a row of test data, such as "used up".
func RowState(state apiv1.RowState) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(state.String(), "ROW_STATE_"), "_", " "))
}

// FindDataSet returns the set with a name, or nil.
func FindDataSet(sets []*apiv1.DataSet, name string) *apiv1.DataSet {
	for _, set := range sets {
		if set.GetName() == name {
			return set
		}
	}
	return nil
}

// DataSets counts the rows of each set, by their state.
func (s Style) DataSets(sets []*apiv1.DataSet) string {
	var rows [][]string
	for _, set := range sets {
		usedUp := ""
		if set.GetSingleUse() || set.GetUsedUp() > 0 {
			usedUp = fmt.Sprint(set.GetUsedUp())
		}
		rows = append(rows, []string{set.GetName(), fmt.Sprint(set.GetFree()), fmt.Sprint(set.GetLent()), fmt.Sprint(set.GetOut()), usedUp})
	}
	return s.table(rows, "set", "free", "lent", "out", "used up")
}

// DataRows lists rows of a set, one to a line.
func (s Style) DataRows(set *apiv1.DataSet, rows []*apiv1.DataRow) string {
	var lines [][]string
	for _, row := range rows {
		since := ""
		if row.GetLoan().GetSince() != nil {
			since = row.GetLoan().GetSince().AsTime().Local().Format("2006-01-02 15:04")
		}
		lines = append(lines, append(DataCells(set, row), since, describeRow(row)))
	}
	return s.table(lines, append(DataHeader(set), "since", "state")...)
}

// DataHeader names a set's columns. Of a set whose file cannot be read, only the names of rows are known.
func DataHeader(set *apiv1.DataSet) []string {
	if len(set.GetColumns()) == 0 {
		return []string{"row"}
	}
	var names []string
	for _, column := range set.GetColumns() {
		names = append(names, column.GetName())
	}
	return names
}

// DataCells gives what to show of a row under [DataHeader].
func DataCells(set *apiv1.DataSet, row *apiv1.DataRow) []string {
	cells := []string{row.GetName()}
	for i, column := range set.GetColumns() {
		switch {
		case i == 0:
		case column.GetSecret() && !row.GetDeleted():
			cells = append(cells, mask.Hidden)
		default:
			cells = append(cells, row.GetCells()[column.GetName()])
		}
	}
	return cells
}

// LoanWords gives the words between a row's state and its borrower.
func LoanWords(state apiv1.RowState) string {
	switch state {
	case apiv1.RowState_ROW_STATE_LENT:
		return "to"
	case apiv1.RowState_ROW_STATE_OUT:
		return "after"
	}
	return "by"
}

func describeRow(row *apiv1.DataRow) string {
	text := RowState(row.GetState())
	if borrower := row.GetLoan().GetBorrower(); borrower != "" {
		text += " " + LoanWords(row.GetState()) + " " + borrower
	}
	if reason := row.GetLoan().GetReason(); reason != "" {
		text += ": " + reason
	}
	if row.GetDeleted() {
		text += " (no longer in the file)"
	}
	return text
}

// AwaitsPerson says whether a row is lent to nobody until a person gives it back.
func AwaitsPerson(row *apiv1.DataRow) bool {
	return row.GetLoan() != nil && row.GetState() != apiv1.RowState_ROW_STATE_LENT && !row.GetLoan().GetOwnCopy()
}

// GivenBack says what has come of giving back a row, which is passed as it was before.
func GivenBack(set string, row *apiv1.DataRow) string {
	switch {
	case row.GetState() == apiv1.RowState_ROW_STATE_FREE:
		return Line(fmt.Sprintf("Row %s of %s was free already.", row.GetName(), set))
	case row.GetDeleted():
		return Line(fmt.Sprintf("Row %s of %s is given back. The file no longer has it.", row.GetName(), set))
	}
	return Line(fmt.Sprintf("Row %s of %s is free. It was %s.", row.GetName(), set, describeRow(row)))
}
