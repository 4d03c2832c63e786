package report

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// writeRerun lists the scenarios that did not pass or did not run. It leaves out
// those with an unknown outcome, since running one again could pay twice.
func writeRerun(w io.Writer, r Record) error {
	lines := map[string][]uint32{}
	err := r.each(func(s *recordv1.Scenario) {
		if p := s.GetPlan(); !engine.Acceptable(s.GetStatus()) && !engine.Unsettled(lastAttempt(s)) {
			lines[p.GetUri()] = append(lines[p.GetUri()], p.GetLine())
		}
	}, recordv1.Stage_STAGE_SCENARIOS)
	for _, uri := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprint(w, uri)
		for _, line := range slices.Sorted(slices.Values(lines[uri])) {
			fmt.Fprintf(w, ":%d", line)
		}
		fmt.Fprintln(w)
	}
	return err
}
