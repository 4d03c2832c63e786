package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Histories gives a line for each scenario, with its results from old to new.
func (s Style) Histories(histories []*apiv1.History) string {
	var rows [][]string
	for _, h := range histories {
		if len(h.GetResults()) == 0 {
			continue
		}
		latest := h.GetResults()[0]
		marks := ""
		for _, r := range h.GetResults() {
			marks = markOf(r) + marks
		}
		rows = append(rows, []string{
			fmt.Sprintf("%s:%d", latest.GetUri(), latest.GetLine()), latest.GetName(), marks,
			fmt.Sprintf("%d of %d", latest.GetPassingSteps(), latest.GetSteps()), duration.Format(latest.GetDuration().AsDuration()), Remarks(h),
		})
	}
	return s.table(rows, "scenario", "name", "old → new", "steps passing", "took", "remarks")
}

// Remarks says whether a scenario is flaky or in quarantine.
func Remarks(h *apiv1.History) string {
	flaky := ""
	if h.GetFlaky() {
		flaky = fmt.Sprintf("flaky in %d of %d", h.GetUnsteady(), len(h.GetResults()))
	}
	return list(flaky, Quarantine(h.GetQuarantine()))
}

// Quarantine gives its end and its reason, or "" for none.
func Quarantine(q *recordv1.Quarantine) string {
	if q == nil {
		return ""
	}
	return fmt.Sprintf("quarantined until %s by %s: %s", q.GetUntil().AsTime().Local().Add(-time.Second).Format(time.DateOnly), q.GetBy(), q.GetReason())
}

// History gives a line for each result of one scenario.
func (s Style) History(h *apiv1.History) string {
	var rows [][]string
	for _, r := range h.GetResults() {
		rows = append(rows, []string{
			fmt.Sprint(r.GetRun()), r.GetEnded().AsTime().Local().Format("2006-01-02 15:04"), markOf(r) + " " + resultOf(r),
			fmt.Sprint(r.GetAttempts()), fmt.Sprintf("%d of %d", r.GetPassingSteps(), r.GetSteps()), duration.Format(r.GetDuration().AsDuration()),
		})
	}
	return s.table(rows, "run", "ended", "result", "attempts", "steps passing", "took")
}

// Differences shows where the results of two runs differ.
func (s Style) Differences(differences []*apiv1.Difference, alike uint32, first, second int64) string {
	var out strings.Builder
	side := func(run int64, r *apiv1.ScenarioSummary, f *apiv1.Failure) {
		text := "it is not in this run"
		if f != nil {
			text = strings.TrimSpace(s.failure(f, f.GetTeam()) + "\n" + detailIndent + Line(Why(f)))
		} else if r != nil {
			text = s.paint(lookOf(r.GetStatus()).colour, resultOf(r))
		}
		fmt.Fprintf(&out, "  run %d: %s\n", run, text)
	}
	for _, d := range differences {
		r := cmp.Or(d.GetSecond(), d.GetFirst())
		fmt.Fprintf(&out, "%s  %s\n", s.Bold(Line(r.GetName())), s.Faint(Line(fmt.Sprintf("%s:%d", r.GetUri(), r.GetLine()))))
		side(first, d.GetFirst(), d.GetFirstFailure())
		side(second, d.GetSecond(), d.GetSecondFailure())
		out.WriteByte('\n')
	}
	return out.String() + fmt.Sprintf("%s, and %s alike.\n", Count(len(differences), "difference"), Count(int(alike), "scenario"))
}
