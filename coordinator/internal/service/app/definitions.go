package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/schedule"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const maxDefinitionName = 100

// ListDefinitions lists a project's.
func (s *Server) ListDefinitions(ctx context.Context, r *apiv1.ListDefinitionsRequest) (*apiv1.ListDefinitionsResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	definitions, next, err := page(r, func(after string, n int) ([]*apiv1.Definition, error) {
		return s.store.Definitions(ctx, r.GetProject(), after, n)
	}, (*apiv1.Definition).GetName)
	return &apiv1.ListDefinitionsResponse{Definitions: definitions, NextPageToken: next}, err
}

// SaveDefinition counts its schedule from now.
func (s *Server) SaveDefinition(ctx context.Context, r *apiv1.SaveDefinitionRequest) (*apiv1.SaveDefinitionResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	d := r.GetDefinition()
	if err := s.checkDefinition(ctx, r.GetProject(), d); err != nil {
		return nil, err
	}
	next, err := nextTime(d, s.store.Now())
	if err != nil {
		return nil, blame(err)
	}
	if err := s.store.SaveDefinition(r.GetProject(), d, next, caller.GetName()); err != nil {
		if errors.Is(err, record.ErrMovedOn) {
			err = fmt.Errorf("%w; open it again, and make your change to that", err)
		}
		return nil, about(err, "definition", d.GetName())
	}
	d, err = s.store.Definition(ctx, r.GetProject(), d.GetName())
	return &apiv1.SaveDefinitionResponse{Definition: d}, err
}

func nextTime(d *apiv1.Definition, now time.Time) (time.Time, error) {
	checked, err := schedule.New(d.GetSchedule())
	if err != nil || d.GetSchedule().GetPaused() {
		return time.Time{}, err
	}
	return checked.Next(now), nil
}

func (s *Server) checkDefinition(ctx context.Context, project string, d *apiv1.Definition) error {
	if name := d.GetName(); name == "" || strings.TrimSpace(name) != name || len(name) > maxDefinitionName || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid("a definition needs a name of up to %d bytes, with no blanks around it", maxDefinitionName)
	}
	if d.GetSelection().GetFiles() != nil {
		return invalid("a definition names the project's files by their paths")
	}
	if d.GetSchedule().GetPaused() {
		// A definition that has stopped working can still be paused.
		return s.checkNoSecrets(d.GetSettings())
	}
	filter, err := filterOf(d.GetSelection())
	if err == nil {
		_, err = selection.Select(nil, filter)
	}
	if err != nil {
		return blame(err)
	}
	if _, err := s.storedFiles(ctx, project, d.GetSelection().GetPaths()); err != nil {
		return err
	}
	if _, err := s.newRequest(project, d.GetSettings()); err != nil {
		return err
	}
	return s.checkNoSecrets(d.GetSettings())
}

func (s *Server) checkNoSecrets(settings *apiv1.Settings) error {
	for name, p := range settings.GetParameters() {
		if p.GetSecret() || s.isSecret(settings.GetEnvironment(), name) {
			return invalid("parameter %.80q is secret, and a definition is not; the operator can put it in the coordinator's configuration", name)
		}
	}
	return nil
}

// followMoves keeps the definitions at the files and folders that have been moved.
func (s *Server) followMoves(ctx context.Context, r *apiv1.ChangeFilesRequest, by string) error {
	files, err := s.store.Files(ctx, r.GetProject(), false, "", record.MaxFiles)
	definitions, definitionsErr := s.store.Definitions(ctx, r.GetProject(), "", MaxPage)
	for _, d := range definitions {
		paths := d.GetSelection().GetPaths()
		before := slices.Clone(paths)
		for i, path := range paths {
			if len(LostPaths(files, []string{path})) > 0 {
				paths[i] = moved(path, r.GetChanges())
			}
		}
		if err == nil && !slices.Equal(before, paths) {
			var next time.Time
			if d.GetNextTime() != nil {
				next = d.GetNextTime().AsTime()
			}
			err = s.store.SaveDefinition(r.GetProject(), d, next, by)
		}
	}
	return cmp.Or(err, definitionsErr)
}

func moved(argument string, changes []*apiv1.FileChange) string {
	name, _ := selection.SplitLines(argument)
	for _, c := range changes {
		inside, found := strings.CutPrefix(c.GetPath(), strings.TrimSuffix(name, "/"))
		if to, alike := strings.CutSuffix(c.GetMoveTo(), inside); found && alike && to != "" && (inside == "" || inside[0] == '/') {
			return to + argument[len(name):]
		}
	}
	return argument
}

// DeleteDefinition leaves its runs.
func (s *Server) DeleteDefinition(ctx context.Context, r *apiv1.DeleteDefinitionRequest) (*apiv1.DeleteDefinitionResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	return &apiv1.DeleteDefinitionResponse{}, about(s.store.DeleteDefinition(r.GetProject(), r.GetName(), caller.GetName()), "definition", r.GetName())
}

// PreviewSchedule gives a schedule in words, and its next three times.
func (s *Server) PreviewSchedule(ctx context.Context, r *apiv1.PreviewScheduleRequest) (*apiv1.PreviewScheduleResponse, error) {
	if _, err := signedIn(ctx); err != nil {
		return nil, err
	}
	checked, err := schedule.New(r.GetSchedule())
	if err != nil {
		return nil, blame(err)
	}
	preview := &apiv1.PreviewScheduleResponse{Description: checked.String()}
	for t := checked.Next(s.store.Now()); !t.IsZero() && len(preview.GetTimes()) < 3; t = checked.Next(t) {
		preview.Times = append(preview.Times, timestamppb.New(t))
	}
	return preview, nil
}
