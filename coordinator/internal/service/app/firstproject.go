package app

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// firstDefinition runs what `stepmesh run` would.
const firstDefinition = "Everyday scenarios"

// makeFirstProject stores the configuration's scenarios for the first administrator, and returns the project's
// name. A failure goes only to the log, as the account has been made.
func (s *Server) makeFirstProject(ctx context.Context) string {
	name := string(s.config.FirstProject)
	if name == "" {
		return ""
	}
	changes, err := s.firstFiles()
	if err == nil {
		_, err = s.CreateProject(ctx, &apiv1.CreateProjectRequest{Name: name})
	}
	if err == nil {
		_, err = s.ChangeFiles(ctx, &apiv1.ChangeFilesRequest{Project: name, Changes: changes, Pushed: true})
	}
	if definition := (&apiv1.Definition{Name: firstDefinition, Selection: &apiv1.Selection{}}); err == nil {
		if s.config.Tags != "" {
			definition.Selection.Tags = []string{string(s.config.Tags)}
		}
		_, err = s.SaveDefinition(ctx, &apiv1.SaveDefinitionRequest{Project: name, Definition: definition})
	}
	if err != nil {
		slog.Warn("cannot make the first project", "project", name, "error", err)
		return ""
	}
	return name
}

func (s *Server) firstFiles() (changes []*apiv1.FileChange, err error) {
	home, err := filepath.Abs(s.config.Dir)
	files, _, readErr := selection.Read(s.config.DefaultPaths())
	for _, f := range files {
		absolute, absErr := filepath.Abs(f.URI)
		path, relErr := filepath.Rel(home, absolute)
		changes = append(changes, &apiv1.FileChange{Path: filepath.ToSlash(path), Change: &apiv1.FileChange_Text{Text: f.Text}})
		err = errors.Join(err, absErr, relErr)
	}
	return changes, errors.Join(err, readErr)
}
