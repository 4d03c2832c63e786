package runs

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const maxReport = 1 << 30

// GetReport writes a finished run in a format.
func (s *Service) GetReport(ctx context.Context, r *apiv1.GetReportRequest) (*apiv1.GetReportResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Viewer)
	if err != nil {
		return nil, err
	}
	if err := report.Check(r.GetFormat()); err != nil {
		return nil, refusal.Blame(err)
	}
	if v.Run.GetFinished() == nil {
		return nil, refusal.New(connect.CodeFailedPrecondition, "run %d has not finished, so it has no report yet", r.GetRun())
	}
	release, err := s.Reporting.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	var content pieces
	err = s.Results.Report(ctx, &content, r.GetRun(), r.GetFormat(), maxReport)
	if errors.Is(err, report.ErrTooLarge) {
		return nil, refusal.New(connect.CodeResourceExhausted, "the report is larger than the limit of %d MiB; choose a format with no attachments, such as junit", maxReport>>20)
	}
	if err != nil {
		return nil, err
	}
	mediaType, extension := report.Kind(r.GetFormat())
	return &apiv1.GetReportResponse{Content: bytes.Join(content, nil), MediaType: mediaType, FileName: fmt.Sprint("run-", r.GetRun(), extension)}, nil
}

// ListSources is for those who may have a report, which has the same text.
func (s *Service) ListSources(ctx context.Context, r *apiv1.ListSourcesRequest) (*apiv1.ListSourcesResponse, error) {
	if _, err := s.Guard.Run(ctx, r.GetRun(), access.Viewer); err != nil {
		return nil, err
	}
	all, err := s.Results.Runs.Sources(ctx, r.GetRun())
	if err != nil {
		return nil, err
	}
	sources, next, err := paging.ByPosition(r, all)
	if err != nil {
		return nil, err
	}
	return &apiv1.ListSourcesResponse{Sources: sources, NextPageToken: next}, nil
}

// pieces takes no more memory than it holds, where a buffer that grows takes up to three times that.
type pieces [][]byte

func (all *pieces) Write(p []byte) (int, error) {
	*all = append(*all, bytes.Clone(p))
	return len(p), nil
}
