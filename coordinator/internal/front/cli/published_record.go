package cli

import (
	"context"
	"io"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// publishedRecord returns a run that was made here. Once it is published, it has the coordinator's
// number, pages and history: a job's own record is mostly new, and ends with the job.
func publishedRecord(ctx context.Context, c *console, here *wiring.Coordinator, run int64) (report.Record, error) {
	record, err := here.Executor.Results.Record(ctx, run)
	there := here.Publishing.Published(run)
	if err != nil || there == nil {
		return record, err
	}
	server, err := clientOf(record.Run.GetLaunch().GetPublish(), c)
	if err != nil {
		return report.Record{}, err
	}
	id := there.GetRun().GetId()
	groups, err := errorGroups(ctx, server, id, "")
	if err != nil {
		return report.Record{}, err
	}
	record.Run.Id = id
	record.Page = there.GetUrl()
	record.Groups = groups
	record.SinceLastPass = func(ordinal uint32) (int64, []string, error) {
		answer, err := server.Insight.Diagnose(ctx, &apiv1.DiagnoseRequest{Run: id, Ordinal: ordinal})
		return answer.GetDiagnosis().GetLastPass(), answer.GetDiagnosis().GetDifferences(), err
	}
	return record, nil
}

// putOffSummaries keeps the reports in Markdown from being written with the others. The function that it returns writes them.
func (f *follower) putOffSummaries(here *wiring.Coordinator) func(context.Context) error {
	isMarkdown := func(r *recordv1.Report) bool { return r.GetFormat() == report.Markdown }
	summaries := slices.DeleteFunc(slices.Clone(f.later), func(r *recordv1.Report) bool { return !isMarkdown(r) })
	f.later = slices.DeleteFunc(f.later, isMarkdown)
	return func(ctx context.Context) error {
		return writeReports(f.console, summaries, func(w io.Writer, format string) error {
			record, err := publishedRecord(ctx, f.console, here, f.run.GetId())
			if err != nil {
				return err
			}
			return report.Write(w, format, record)
		})
	}
}
