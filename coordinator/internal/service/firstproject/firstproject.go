// Package firstproject stores the scenarios beside a new coordinator's configuration as a project of its first administrator.
// It reads those files, and calls the API as that person.
package firstproject

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	rpc "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// definitionName is that of the definition which runs what `stepmesh run` would.
const definitionName = "Everyday scenarios"

// Maker makes the first project.
type Maker struct {
	Settings    config.Settings
	Projects    rpc.ProjectServiceClient
	Files       rpc.FileServiceClient
	Definitions rpc.DefinitionServiceClient
}

// Make returns the project's name, or nothing if there is none. A failure goes only to the log, as the account has been made.
func (m *Maker) Make(ctx context.Context) string {
	name := string(m.Settings.FirstProject)
	if name == "" {
		return ""
	}
	if err := m.store(ctx, name); err != nil {
		slog.Warn("cannot make the first project", "project", name, "error", err)
		return ""
	}
	return name
}

func (m *Maker) store(ctx context.Context, name string) error {
	changes, err := m.readFiles()
	if err != nil {
		return err
	}
	if _, err := m.Projects.CreateProject(ctx, &apiv1.CreateProjectRequest{Name: name}); err != nil {
		return err
	}
	if _, err := m.Files.ChangeFiles(ctx, &apiv1.ChangeFilesRequest{Project: name, Changes: changes, Pushed: true}); err != nil {
		return err
	}
	definition := &apiv1.Definition{Name: definitionName, Selection: &apiv1.Selection{}}
	if m.Settings.Tags != "" {
		definition.Selection.Tags = []string{string(m.Settings.Tags)}
	}
	_, err = m.Definitions.SaveDefinition(ctx, &apiv1.SaveDefinitionRequest{Project: name, Definition: definition})
	return err
}

// readFiles gives them the paths that they have from the configuration's folder.
func (m *Maker) readFiles() ([]*apiv1.FileChange, error) {
	home, err := filepath.Abs(m.Settings.Dir)
	if err != nil {
		return nil, err
	}
	found, _, err := selection.Read(m.Settings.DefaultPaths())
	if err != nil {
		return nil, err
	}
	var changes []*apiv1.FileChange
	for _, f := range found {
		absolute, err := filepath.Abs(f.URI)
		if err != nil {
			return nil, err
		}
		relative, err := filepath.Rel(home, absolute)
		if err != nil {
			return nil, err
		}
		changes = append(changes, &apiv1.FileChange{Path: filepath.ToSlash(relative), Change: &apiv1.FileChange_Text{Text: f.Text}})
	}
	return changes, nil
}
