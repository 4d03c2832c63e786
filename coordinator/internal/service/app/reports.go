package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// GetReport writes a finished run in a format.
func (a *App) GetReport(ctx context.Context, r *apiv1.GetReportRequest) (*apiv1.GetReportResponse, error) {
	v, err := a.see(ctx, r.GetRun(), viewer)
	if err != nil {
		return nil, err
	}
	if err := report.Check(r.GetFormat()); err != nil {
		return nil, blame(err)
	}
	if v.run.GetFinished() == nil {
		return nil, refuse(connect.CodeFailedPrecondition, "run %d has not finished, so it has no report yet", r.GetRun())
	}
	release, err := a.reporting.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	var content pieces
	err = a.report(ctx, &content, r.GetRun(), r.GetFormat(), maxReport)
	if errors.Is(err, report.ErrTooLarge) {
		return nil, refuse(connect.CodeResourceExhausted, "the report is larger than the limit of %d MiB; choose a format with no attachments, such as junit", maxReport>>20)
	}
	if err != nil {
		return nil, err
	}
	mediaType, extension := report.Kind(r.GetFormat())
	return &apiv1.GetReportResponse{Content: bytes.Join(content, nil), MediaType: mediaType, FileName: fmt.Sprint("run-", r.GetRun(), extension)}, nil
}

const maxReport = 1 << 30

// pieces takes no more memory than it holds, where a buffer that grows takes up to three times that.
type pieces [][]byte

func (all *pieces) Write(p []byte) (int, error) {
	*all = append(*all, bytes.Clone(p))
	return len(p), nil
}

func (a *App) report(ctx context.Context, w io.Writer, id int64, format string, limit int) error {
	run, err := a.store.Run(ctx, id)
	if err != nil {
		return err
	}
	sources, sourcesErr := a.store.Sources(ctx, id)
	manifests, manifestsErr := a.store.Manifests(ctx, run)
	ordinals, err := a.store.Ordinals(ctx, id, recordv1.Phase_PHASE_DONE, 0)
	groups, groupsErr := a.groups(ctx, run)
	progress, progressErr := a.progress(ctx, run)
	err = errors.Join(err, sourcesErr, manifestsErr, groupsErr, progressErr)
	if err != nil {
		return err
	}
	spans := func(ordinal uint32) ([]*recordv1.ComponentSpan, error) { return a.store.Spans(ctx, id, ordinal) }
	return report.Write(w, format, report.Record{Run: run, Progress: progress, Sources: sources, Manifests: manifests, Groups: groups, Spans: spans, Limit: limit, Scenarios: func(yield func(*recordv1.Scenario, error) bool) {
		for _, ordinal := range ordinals {
			if !yield(a.store.Scenario(ctx, id, ordinal)) {
				return
			}
		}
	}})
}
