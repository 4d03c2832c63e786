package report

import (
	"strings"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Touched says why each scenario of a selection was chosen, with no line break at its end.
func Touched(t *apiv1.Touched) string {
	var lines []string
	for _, remark := range t.GetRemarks() {
		lines = append(lines, Line(remark))
	}
	var rows [][]string
	for _, s := range t.GetScenarios() {
		rows = append(rows, []string{s.GetPlace(), s.GetName(), s.GetReason()})
	}
	for _, row := range Columns(rows, "  ") {
		lines = append(lines, "  "+row)
	}
	return strings.Join(lines, "\n")
}
