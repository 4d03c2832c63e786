package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func writeRerun(w io.Writer, r Record) error {
	rerun := verdict.Rerun{First: r.Run}
	err := r.each(func(s *recordv1.Scenario) {
		rerun.Add(verdict.Summarize(s))
		if continuedPass(s) {
			fmt.Fprintf(w, "# passed, %s: %s\n", continuedWords, Line(plan.Place(s.GetPlan())))
		}
	})
	if err != nil {
		return err
	}
	repetition := rerun.Repeat(r.Progress, nil)
	for _, what := range repetition.LeftOut {
		fmt.Fprintln(w, selection.LeftOutMark+Line(what))
	}
	for _, uri := range slices.Sorted(maps.Keys(repetition.Lines)) {
		if strings.HasPrefix(uri, "#") {
			// It must not be read as a comment.
			fmt.Fprint(w, "./")
		}
		fmt.Fprint(w, uri)
		for _, line := range slices.Sorted(slices.Values(repetition.Lines[uri])) {
			fmt.Fprintf(w, ":%d", line)
		}
		fmt.Fprintln(w)
	}
	return nil
}
