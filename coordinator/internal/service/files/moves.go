package files

import (
	"context"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// followMoves keeps a project's definitions at the files and folders that some changes have moved.
func (s *Service) followMoves(ctx context.Context, project string, changes []projects.FileChange, by string) error {
	if !slices.ContainsFunc(changes, func(c projects.FileChange) bool { return c.MoveTo != "" }) {
		return nil
	}
	revisions, err := s.Files.List(ctx, project, false, "", projects.MaxFiles)
	if err != nil {
		return err
	}
	present := convert.Each(revisions, convert.Revision)
	all, err := s.Definitions.List(ctx, project, "", projects.MaxDefinitions)
	if err != nil {
		return err
	}
	for _, before := range all {
		d, err := convert.Definition(before)
		if err != nil {
			return err
		}
		paths := movedPaths(d.GetSelection().GetPaths(), present, changes)
		if slices.Equal(paths, d.GetSelection().GetPaths()) {
			continue
		}
		d.Selection.Paths = paths
		after, err := convert.StoredDefinition(d, before.NextTime)
		if err != nil {
			return err
		}
		if err := s.Definitions.Save(project, after, by); err != nil {
			return err
		}
	}
	return nil
}

// movedPaths changes only the paths that name nothing any more.
func movedPaths(paths []string, present []*apiv1.Revision, changes []projects.FileChange) []string {
	lost := choose.LostPaths(present, paths)
	return convert.Each(paths, func(path string) string {
		if !slices.Contains(lost, path) {
			return path
		}
		return moved(path, changes)
	})
}

// moved returns where a file or a folder has gone, with any lines that the argument names.
func moved(argument string, changes []projects.FileChange) string {
	name, _ := selection.SplitLines(argument)
	for _, c := range changes {
		inside, found := strings.CutPrefix(c.Path, strings.TrimSuffix(name, "/"))
		if !found || inside != "" && inside[0] != '/' {
			continue
		}
		if to, alike := strings.CutSuffix(c.MoveTo, inside); alike && to != "" {
			return to + argument[len(name):]
		}
	}
	return argument
}
