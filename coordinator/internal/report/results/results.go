// Package results draws what has come of a run from the record: its progress, its failures and its reports.
// It checks nobody's access. All that it writes is the explanations of failures, which can be made again.
package results

import (
	"context"
	"fmt"
	"io"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/load"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Reader reads the results of runs.
type Reader struct {
	Runs      *runs.Runs
	Queue     *queue.Queue
	Journal   *journal.Journal
	Spans     *traces.Spans
	Manifests *blobs.Manifests
	Causes    *history.Failures
	History   func(environment, project string) history.History
	// URL is where people reach the coordinator, if it is shared.
	URL string
}

// Link returns the address of a run's page, if there is one.
func (r *Reader) Link(run int64) string {
	if r.URL == "" {
		return ""
	}
	return fmt.Sprintf("%s/runs/%d", r.URL, run)
}

// Summary says how far a run is.
func (r *Reader) Summary(ctx context.Context, run *recordv1.Run) (*apiv1.RunSummary, error) {
	progress, err := r.progress(ctx, run)
	if err != nil {
		return nil, err
	}
	return &apiv1.RunSummary{Run: run, Progress: progress, Url: r.Link(run.GetId())}, nil
}

// SummaryOf does that for the run as it is stored now.
func (r *Reader) SummaryOf(ctx context.Context, id int64) (*apiv1.RunSummary, error) {
	run, err := r.Runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.Summary(ctx, run)
}

// progress judges a load run by its thresholds from the moment that it has finished.
func (r *Reader) progress(ctx context.Context, run *recordv1.Run) (*apiv1.Progress, error) {
	counted, err := r.Queue.Progress(ctx, run.GetId())
	if err != nil {
		return nil, err
	}
	progress, err := convert.Progress(counted)
	if err != nil {
		return nil, err
	}
	if run.GetLoad() == nil || run.GetFinished() == nil || counted.Tallied {
		return progress, nil
	}
	tally, err := r.LoadTally(ctx, run)
	if err != nil {
		return nil, err
	}
	progress.Breaches = tally.Report(nil).GetBreaches()
	progress.Failed = len(progress.GetBreaches()) > 0
	return progress, nil
}

// LoadTally sums up the scenarios of a load run that have ended.
func (r *Reader) LoadTally(ctx context.Context, run *recordv1.Run) (*load.Tally, error) {
	ordinals, err := r.Journal.Ordinals(ctx, run.GetId(), recordv1.Phase_PHASE_DONE, 0)
	if err != nil {
		return nil, err
	}
	tally := load.NewTally(run)
	for _, ordinal := range ordinals {
		scenario, err := r.Traced(ctx, run.GetId(), ordinal)
		if err != nil {
			return nil, err
		}
		tally.Add(scenario)
	}
	return tally, nil
}

// Traced returns a scenario with the spans that components have sent for it.
func (r *Reader) Traced(ctx context.Context, run int64, ordinal uint32) (diagnose.Traced, error) {
	scenario, err := r.Journal.Scenario(ctx, run, ordinal)
	if err != nil {
		return diagnose.Traced{}, err
	}
	spans, err := r.Spans.List(ctx, run, ordinal)
	if err != nil {
		return diagnose.Traced{}, err
	}
	return diagnose.Traced{Scenario: scenario, Spans: spans}, nil
}

// Report writes a finished run in a format. A limit, unless it is 0, is the most bytes that it may have.
func (r *Reader) Report(ctx context.Context, w io.Writer, id int64, format string, limit int) error {
	record, err := r.Record(ctx, id)
	if err != nil {
		return err
	}
	record.Limit = limit
	return report.Write(w, format, record)
}

// Record returns a finished run for reports to be drawn from. It reads each scenario when that is asked for.
func (r *Reader) Record(ctx context.Context, id int64) (report.Record, error) {
	summary, err := r.SummaryOf(ctx, id)
	if err != nil {
		return report.Record{}, err
	}
	record := report.Record{Run: summary.GetRun(), Progress: summary.GetProgress(), Page: summary.GetUrl()}
	record.Sources, err = r.Runs.Sources(ctx, id)
	if err != nil {
		return report.Record{}, err
	}
	record.Manifests, err = r.Manifests.OfRun(ctx, record.Run)
	if err != nil {
		return report.Record{}, err
	}
	record.Groups, err = r.Groups(ctx, record.Run)
	if err != nil {
		return report.Record{}, err
	}
	ordinals, err := r.Journal.Ordinals(ctx, id, recordv1.Phase_PHASE_DONE, 0)
	if err != nil {
		return report.Record{}, err
	}
	record.SinceLastPass = func(ordinal uint32) (int64, []string, error) {
		scenario, err := r.Traced(ctx, id, ordinal)
		if err != nil {
			return 0, nil, err
		}
		return r.SinceLastPass(ctx, summary.GetRun(), scenario, func([]string) bool { return true })
	}
	record.Spans = func(ordinal uint32) ([]*recordv1.ComponentSpan, error) { return r.Spans.List(ctx, id, ordinal) }
	record.Scenarios = func(yield func(*recordv1.Scenario, error) bool) {
		for _, ordinal := range ordinals {
			if !yield(r.Journal.Scenario(ctx, id, ordinal)) {
				return
			}
		}
	}
	return record, nil
}
