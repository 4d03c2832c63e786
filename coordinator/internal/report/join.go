package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Part is the run of one project, among those of a job that runs the scenarios of several.
type Part struct {
	Project string
	Record
}

// Join returns one record for the runs of a job. Each file has its project in front of its path, as a folder.
// whole has the job's settings, and what it has not checked outside those runs.
func Join(whole *recordv1.Run, parts []Part) (Record, error) {
	joined := Record{Run: proto.CloneOf(whole), Progress: &apiv1.Progress{}, parts: parts}
	joined.Run.Finished = timestamppb.New(time.Now())
	var scenarios []*recordv1.Scenario
	var spans []func() ([]*recordv1.ComponentSpan, error)
	var projects []string
	for _, part := range parts {
		projects = append(projects, part.Project)
		joined.addInputs(part)
		for scenario, err := range part.Scenarios {
			if err != nil {
				return Record{}, err
			}
			verdict.Count(joined.Progress, verdict.Summarize(scenario), 1)
			spans = append(spans, part.spansOf(scenario.GetPlan().GetOrdinal()))
			scenarios = append(scenarios, part.moved(scenario, len(scenarios)))
		}
		if !verdict.RunPassed(part.Run, part.Progress) {
			joined.Progress.Failed = true
		}
	}
	joined.Run.Project = strings.Join(projects, ", ")
	verdict.Conclude(joined.Run, joined.Progress)
	joined.Scenarios = inMemory(scenarios)
	joined.Spans = func(ordinal uint32) ([]*recordv1.ComponentSpan, error) { return spans[ordinal]() }
	return joined, nil
}

func (r *Record) addInputs(part Part) {
	r.Run.Uid = cmp.Or(r.Run.GetUid(), part.Run.GetUid())
	r.Run.Cancelled = r.Run.GetCancelled() || part.Run.GetCancelled()
	r.Run.NotChecked = append(r.Run.NotChecked, part.Run.GetNotChecked()...)
	r.Run.Omitted = append(r.Run.Omitted, part.Run.GetOmitted()...)
	r.Groups = append(r.Groups, part.Groups...)
	for _, source := range part.Sources {
		r.Sources = append(r.Sources, &recordv1.Source{Uri: part.Project + "/" + source.GetUri(), Text: source.GetText(), Gherkin: source.GetGherkin()})
	}
	for _, m := range part.Manifests {
		if !slices.ContainsFunc(r.Manifests, func(known *registry.Manifest) bool { return known.Hash == m.Hash }) {
			r.Manifests = append(r.Manifests, m)
		}
	}
}

func (p Part) spansOf(ordinal uint32) func() ([]*recordv1.ComponentSpan, error) {
	return func() ([]*recordv1.ComponentSpan, error) {
		if p.Spans == nil {
			return nil, nil
		}
		return p.Spans(ordinal)
	}
}

func (p Part) moved(scenario *recordv1.Scenario, ordinal int) *recordv1.Scenario {
	scenario = proto.CloneOf(scenario)
	scenario.Plan.Ordinal = uint32(ordinal)
	if isScenario(scenario) {
		scenario.Plan.Uri = p.Project + "/" + scenario.GetPlan().GetUri()
	}
	return scenario
}

// Job sums up the runs of a job, after each has been shown.
func (s Style) Job(joined Record, parts []Part) string {
	var rows [][]string
	for _, part := range parts {
		rows = append(rows, []string{part.Project, Counts(part.Progress)})
	}
	lines := Columns(rows, "  ")
	for _, missed := range joined.Run.GetNotChecked() {
		lines = append(lines, s.paint(yellow, Line("Not checked: "+verdict.DescribeNotChecked(missed))))
	}
	return strings.Join(append(lines, s.jobVerdict(joined.Run, joined.Progress)), "\n") + "\n"
}

func (s Style) jobVerdict(run *recordv1.Run, p *apiv1.Progress) string {
	names := Line(strings.Join(run.GetTouching(), " or "))
	passed := verdict.RunPassed(run, p)
	switch {
	case !passed && verdict.RunFaults(run, p) != nil:
		return s.paint(red, "Not all that touches "+names+" was checked.")
	case !passed:
		return s.paint(red, "Not all that touches "+names+" has passed.")
	case run.GetDryRun():
		return "This was a dry run: no step was sent."
	case p.GetTotal() == 0 && run.GetNotChecked() == nil:
		return "Nothing was to be run."
	case p.GetTotal() == 0:
		return s.paint(yellow, "Nothing that touches "+names+" was checked.")
	case run.GetNotChecked() != nil || slices.ContainsFunc(p.GetStatuses(), notPassed):
		return s.paint(yellow, "What touches "+names+" has passed, with the exceptions above.")
	}
	return s.paint(green, "All that touches "+names+" has passed.")
}

func notPassed(c *apiv1.StatusCount) bool { return c.GetStatus() != recordv1.Status_STATUS_PASSED }
