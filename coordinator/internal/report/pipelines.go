package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// LoadFailed says whether a load run has broken a threshold, or is slower than its baseline.
func LoadFailed(r *apiv1.LoadReport) bool {
	return len(r.GetBreaches())+len(r.GetCauses())+len(r.GetSlowerSteps()) > 0
}

// Load sums up a load run.
func (s Style) Load(r *apiv1.LoadReport) string {
	l := r.GetLoad()
	pace := fmt.Sprint(r.GetLoad().GetConcurrency(), " at once")
	if l.GetRate() > 0 {
		pace = fmt.Sprintf("%.4g a second", l.GetRate())
	}
	var rows [][]string
	add := func(name string, t *apiv1.Latency) {
		rows = append(rows, []string{
			name,
			fmt.Sprint(t.GetCount()),
			fmt.Sprint(t.GetFailed()),
			fmt.Sprintf("%.1f", t.GetPerSecond()),
			fine(t.GetP50()),
			fine(t.GetP95()),
			fine(t.GetP99()),
			fine(t.GetMax()),
		})
	}
	add("whole scenarios", r.GetScenarios())
	for _, team := range r.GetTeams() {
		add(team.GetTeam(), team)
		for _, step := range r.GetSteps() {
			if step.GetTeam() == team.GetTeam() {
				add("  "+text.Clip(step.GetName(), 60), step)
			}
		}
	}
	out := s.Bold(fmt.Sprintf("Run %d: %s, for %s", r.GetRun(), pace, duration.Format(l.GetDuration().AsDuration()))) + "\n" +
		s.table(rows, "", "count", "failed", "per second", "p50", "p95", "p99", "max") +
		s.slowdowns(fmt.Sprintf("Slower than in run %d, in their own time", r.GetBaseline()), r.GetCauses()) + s.slowdowns("Steps that take longer", r.GetSlowerSteps()) + "\n"
	var breaches strings.Builder
	for _, breach := range r.GetBreaches() {
		breaches.WriteString(s.paint(red, "✗ "+Line(breach)) + "\n")
	}
	return out + breaches.String() + s.loadVerdict(r)
}

func (s Style) loadVerdict(r *apiv1.LoadReport) string {
	causes := r.GetCauses()
	if causes == nil {
		causes = r.GetSlowerSteps()
	}
	var teams []string
	for _, cause := range causes {
		if !slices.Contains(teams, cause.GetTeam()) {
			teams = append(teams, cause.GetTeam())
		}
	}
	switch {
	case teams != nil:
		return s.paint(red, fmt.Sprintf("Run %d is slower than run %d, because of team %s.", r.GetRun(), r.GetBaseline(), Line(list(teams...)))) + "\n"
	case LoadFailed(r):
		return s.paint(red, fmt.Sprintf("Run %d failed.", r.GetRun())) + "\n"
	case r.GetBaseline() != 0:
		return s.paint(green, fmt.Sprintf("Run %d passed, and is no slower than run %d.", r.GetRun(), r.GetBaseline())) + "\n"
	}
	return s.paint(green, fmt.Sprintf("Run %d passed.", r.GetRun())) + "\n"
}

func (s Style) slowdowns(title string, all []*apiv1.Slowdown) string {
	var rows [][]string
	for _, slow := range all {
		rows = append(rows, []string{slow.GetTeam(), text.Clip(slow.GetName(), 60), slow.GetMeasure(), fine(slow.GetBefore()) + " → " + fine(slow.GetAfter())})
	}
	if rows == nil {
		return ""
	}
	return "\n" + s.Bold(title+":") + "\n" + indent(strings.Join(Columns(rows, "  "), "\n"), "  ")
}

// fine keeps a tenth of a millisecond for short times.
func fine(d *durationpb.Duration) string {
	if took := d.AsDuration(); took < 100*time.Millisecond {
		return fmt.Sprintf("%.1fms", took.Seconds()*1000)
	}
	return duration.Format(d.AsDuration())
}
