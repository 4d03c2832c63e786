package insight

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const maxQuarantine = 366 * duration.Day

// SetQuarantine keeps a scenario from failing the runs that start before a date. With no date it lifts that.
func (s *Service) SetQuarantine(ctx context.Context, r *apiv1.SetQuarantineRequest) (*apiv1.SetQuarantineResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	if err := checkQuarantine(r, s.Now()); err != nil {
		return nil, err
	}
	if r.GetUntil() == nil {
		err = s.Quarantines.Lift(r.GetProject(), r.GetKey(), r.GetTitle(), caller.GetName())
	} else {
		err = s.Quarantines.Set(r.GetProject(), projects.Quarantine{Key: r.GetKey(), Title: r.GetTitle(), Reason: r.GetReason(), Until: r.GetUntil().AsTime(), By: caller.GetName()})
	}
	if err != nil {
		return nil, refusal.About(err, "the quarantine of", cmp.Or(r.GetTitle(), r.GetKey()))
	}
	return &apiv1.SetQuarantineResponse{}, nil
}

func checkQuarantine(r *apiv1.SetQuarantineRequest, now time.Time) error {
	if r.GetKey() == "" || len(r.GetKey()) > 100 || len(r.GetTitle()) > 1000 || len(r.GetReason()) > 1000 {
		return refusal.Invalid("a quarantine needs a scenario's key, and its title and reason have up to 1,000 bytes")
	}
	if r.GetUntil() == nil {
		return nil
	}
	if strings.TrimSpace(r.GetReason()) == "" {
		return refusal.Invalid("a quarantine needs a reason")
	}
	if left := r.GetUntil().AsTime().Sub(now); left <= 0 || left > maxQuarantine {
		return refusal.Invalid("a quarantine ends within the coming year")
	}
	return nil
}

// ListQuarantines lists those that have not ended.
func (s *Service) ListQuarantines(ctx context.Context, r *apiv1.ListQuarantinesRequest) (*apiv1.ListQuarantinesResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	all, err := s.Quarantines.List(ctx, r.GetProject())
	if err != nil {
		return nil, err
	}
	page, next, err := paging.ByPosition(r, all)
	if err != nil {
		return nil, err
	}
	return &apiv1.ListQuarantinesResponse{Scenarios: convert.Each(page, convert.Quarantine), NextPageToken: next}, nil
}
