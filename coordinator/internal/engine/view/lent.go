package view

import (
	"fmt"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// LentRow says which row of test data a role has got. It is empty for none.
func LentRow(row *recordv1.LentRow) string {
	if row == nil {
		return ""
	}
	return fmt.Sprintf("%s got row %s of %s", row.GetRole(), row.GetRow(), row.GetSet())
}

// LentRows does so for each role of a scenario.
func LentRows(s *recordv1.Scenario) (lines []string) {
	for _, row := range s.GetLent() {
		lines = append(lines, LentRow(row))
	}
	return lines
}
