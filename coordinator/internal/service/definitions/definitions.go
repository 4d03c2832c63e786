// Package definitions is the API's DefinitionService: a project's saved selections with their settings and schedules.
// Package scheduler starts their runs.
package definitions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/scheduler"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/schedule"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const maxName = 100

// Service answers the calls of DefinitionService.
type Service struct {
	Guard       *access.Guard
	Definitions *projects.Definitions
	Chooser     *choose.Chooser
	Policy      *submit.Policy
	Now         func() time.Time
}

// ListDefinitions lists a project's.
func (s *Service) ListDefinitions(ctx context.Context, r *apiv1.ListDefinitionsRequest) (*apiv1.ListDefinitionsResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	list := func(after string, n int) ([]projects.Definition, error) {
		return s.Definitions.List(ctx, r.GetProject(), after, n)
	}
	found, next, err := paging.ByKey(r, list, func(d projects.Definition) string { return d.Name })
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListDefinitionsResponse{NextPageToken: next}
	for _, kept := range found {
		d, err := convert.Definition(kept)
		if err != nil {
			return nil, err
		}
		response.Definitions = append(response.Definitions, d)
	}
	return response, nil
}

// SaveDefinition counts its schedule from now.
func (s *Service) SaveDefinition(ctx context.Context, r *apiv1.SaveDefinitionRequest) (*apiv1.SaveDefinitionResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	if err := s.check(ctx, r.GetProject(), r.GetDefinition()); err != nil {
		return nil, err
	}
	if err := s.save(r.GetProject(), r.GetDefinition(), caller.GetName()); err != nil {
		return nil, err
	}
	kept, err := s.Definitions.Get(ctx, r.GetProject(), r.GetDefinition().GetName())
	if err != nil {
		return nil, err
	}
	saved, err := convert.Definition(kept)
	if err != nil {
		return nil, err
	}
	return &apiv1.SaveDefinitionResponse{Definition: saved}, nil
}

func (s *Service) save(project string, d *apiv1.Definition, by string) error {
	next, err := scheduler.NextTime(d, s.Policy.Rules, s.Now())
	if err != nil {
		return refusal.Blame(err)
	}
	encoded, err := convert.StoredDefinition(d, next)
	if err != nil {
		return err
	}
	err = s.Definitions.Save(project, encoded, by)
	if errors.Is(err, database.ErrMovedOn) {
		err = fmt.Errorf("%w; open it again, and make your change to that", err)
	}
	return refusal.About(err, "definition", d.GetName())
}

func (s *Service) check(ctx context.Context, project string, d *apiv1.Definition) error {
	if name := d.GetName(); name == "" || strings.TrimSpace(name) != name || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return refusal.Invalid("a definition needs a name of up to %d bytes, with no blanks around it", maxName)
	}
	if d.GetSelection().GetFiles() != nil {
		return refusal.Invalid("a definition names the project's files by their paths")
	}
	if d.GetSchedule().GetPaused() {
		// A definition that has stopped working can still be paused.
		return s.checkNoSecrets(d.GetSettings())
	}
	if err := s.Chooser.Check(ctx, project, d.GetSelection()); err != nil {
		return err
	}
	if _, err := s.Policy.NewRequest(project, d.GetSettings()); err != nil {
		return err
	}
	if err := s.checkWorkingDays(d); err != nil {
		return err
	}
	return s.checkNoSecrets(d.GetSettings())
}

func (s *Service) checkWorkingDays(d *apiv1.Definition) error {
	checked, err := scheduler.Of(d, s.Policy.Rules)
	if err != nil {
		return refusal.Blame(err)
	}
	if _, err := checked.Coming(s.Now(), 1); err != nil {
		return refusal.Blame(err)
	}
	return nil
}

func (s *Service) checkNoSecrets(settings *apiv1.Settings) error {
	for name, p := range settings.GetParameters() {
		if p.GetSecret() || s.Policy.Rules.IsSecret(settings.GetEnvironment(), name) {
			return refusal.Invalid("parameter %.80q is secret, and a definition is not; the operator can put it in the coordinator's configuration", name)
		}
	}
	return nil
}

// DeleteDefinition leaves its runs.
func (s *Service) DeleteDefinition(ctx context.Context, r *apiv1.DeleteDefinitionRequest) (*apiv1.DeleteDefinitionResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	if err := s.Definitions.Delete(r.GetProject(), r.GetName(), caller.GetName()); err != nil {
		return nil, refusal.About(err, "definition", r.GetName())
	}
	return &apiv1.DeleteDefinitionResponse{}, nil
}

// PreviewSchedule gives a schedule in words, and its next three times.
func (s *Service) PreviewSchedule(ctx context.Context, r *apiv1.PreviewScheduleRequest) (*apiv1.PreviewScheduleResponse, error) {
	if _, err := access.SignedIn(ctx); err != nil {
		return nil, err
	}
	checked, err := schedule.New(r.GetSchedule(), s.Policy.Rules.Clock(r.GetEnvironment()))
	if err != nil {
		return nil, refusal.Blame(err)
	}
	preview := &apiv1.PreviewScheduleResponse{Description: checked.String()}
	times, err := checked.Coming(s.Now(), 3)
	if err != nil {
		preview.Problem = err.Error()
	}
	for _, at := range times {
		preview.Times = append(preview.Times, timestamppb.New(at))
	}
	return preview, nil
}
