package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/compare"
)

// maxPlaces bounds the places that one difference shows.
const maxPlaces = 5

// Comparison lists where a run differs from the report of another runner, and sums that up.
func (s Style) Comparison(result *compare.Result, run int64) string {
	var out strings.Builder
	kinds := map[compare.Kind]int{}
	for _, d := range result.Differences {
		kinds[d.Kind]++
		places := list(d.Places[:min(len(d.Places), maxPlaces)]...)
		if extra := len(d.Places) - maxPlaces; extra > 0 {
			places += fmt.Sprintf(" and %d more", extra)
		}
		fmt.Fprintf(&out, "%s: %s  %s\n", s.paint(red, string(d.Kind)), s.Bold(Line(cmp.Or(d.Name, "(no name)"))), s.Faint(Line(places)))
		rows := [][]string{{fmt.Sprintf("run %d:", run), endings(d.Run)}, {"report:", endings(d.Report)}}
		out.WriteString(indent(strings.Join(Columns(rows, " "), "\n"), "  ") + "\n")
	}
	for _, fault := range result.Faults {
		fmt.Fprintf(&out, "%s: %s\n\n", s.paint(red, "in doubt"), Line(fault))
	}
	if kinds[compare.Unclear] > 0 {
		out.WriteString("The report has one name for several scenarios. Let the runner write JSON or messages from the files as they are now, or rename the scenarios.\n")
	}
	counts := []string{Count(result.Alike, "scenario") + " alike"}
	for _, kind := range []compare.Kind{compare.Different, compare.Missing, compare.Extra, compare.Unclear} {
		if kinds[kind] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", kinds[kind], kind))
		}
	}
	if result.LeftOut > 0 {
		counts = append(counts, fmt.Sprintf("%d left out on both sides", result.LeftOut))
	}
	if result.Same() {
		return out.String() + s.paint(green, fmt.Sprintf("Run %d agrees with the report: %s.", run, list(counts...))) + "\n"
	}
	return out.String() + s.paint(red, fmt.Sprintf("Run %d does not agree with the report: %s.", run, list(counts...))) + "\n"
}

// endings counts those of several scenarios.
func endings(all []string) string {
	if len(all) < 2 {
		return cmp.Or(list(all...), "not there")
	}
	times := map[string]int{}
	for _, ending := range all {
		times[ending]++
	}
	var counted []string
	for ending, n := range times {
		counted = append(counted, fmt.Sprintf("%d %s", n, ending))
	}
	slices.Sort(counted)
	return list(counted...)
}

// ComparisonJSON writes a comparison for programs.
func ComparisonJSON(w io.Writer, result *compare.Result) error {
	return indented(w, struct {
		Same bool `json:"same"`
		*compare.Result
	}{result.Same(), result})
}
