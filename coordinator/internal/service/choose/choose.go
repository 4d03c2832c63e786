// Package choose reads the scenarios that a request selects, from the files that it sends and those of its project.
// It only reads the record, and its caller checks the access to the project.
package choose

import (
	"context"
	"slices"
	"strings"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	maxFilters      = 100
	maxFilterLength = 8 << 10
	maxSentPath     = 1024
)

// Chooser reads selections.
type Chooser struct {
	Files  *projects.Files
	Traces *history.Traces
	// Environments, Runs and Manifests say which teams a project's scenarios meet.
	Environments *environments.Shared
	Runs         *runs.Runs
	Manifests    *blobs.Manifests
	// Mappings holds the configuration's, for a selection that names none.
	Mappings config.List
}

func filterOf(s *apiv1.Selection) (selection.Filter, error) {
	filters := slices.Concat(s.GetTags(), s.GetNames(), s.GetTouching(), s.GetMappings(), []string{s.GetOrder()})
	if len(filters) > maxFilters || len(strings.Join(filters, "")) > maxFilterLength || len(s.GetPaths())+len(s.GetFiles()) > projects.MaxFiles {
		return selection.Filter{}, refusal.Invalid("a selection has up to %d files and paths, and %d tag expressions, names and mappings in %d KiB",
			projects.MaxFiles, maxFilters, maxFilterLength>>10)
	}
	return selection.Filter{
		Tags: s.GetTags(), Names: s.GetNames(), Touching: s.GetTouching(), Order: s.GetOrder(), Shard: s.GetShard(), Mappings: s.GetMappings(),
	}, nil
}

// Read reads a selection, whose files may have faults.
func (c *Chooser) Read(ctx context.Context, project string, wanted *apiv1.Selection) (*selection.Selection, error) {
	filter, err := filterOf(wanted)
	if err != nil {
		return nil, err
	}
	if len(filter.Mappings) == 0 {
		filter.Mappings = c.Mappings.Split()
	}
	files, err := c.FilesOf(ctx, project, wanted)
	if err != nil {
		return nil, err
	}
	chosen, err := selection.Select(files, filter)
	if err != nil {
		return nil, refusal.Blame(err)
	}
	chosen.Rerun = wanted.GetRerun()
	chosen.LeftOut = wanted.GetLeftOut()
	chosen.Sightings, err = c.Traces.Sightings(ctx, project, filter.Touching, chosen.Keys())
	if err != nil {
		return nil, err
	}
	return chosen, nil
}

// FilesOf returns the files that a selection sends or names, and the project's .steps files where those count.
func (c *Chooser) FilesOf(ctx context.Context, project string, wanted *apiv1.Selection) ([]selection.File, error) {
	if len(wanted.GetFiles()) > projects.MaxFiles {
		return nil, refusal.Invalid("a request has up to %d files", projects.MaxFiles)
	}
	files, err := sentFiles(wanted.GetFiles())
	if err != nil {
		return nil, err
	}
	if paths := wanted.GetPaths(); len(paths) > 0 || files == nil && project != "" {
		stored, err := c.storedFiles(ctx, project, paths)
		if err != nil {
			return nil, err
		}
		files = append(files, without(stored, files)...)
	}
	if project != "" && !wanted.GetOwnSteps() {
		stored, err := c.storedComposites(ctx, project)
		if err != nil {
			return nil, err
		}
		files = append(files, without(stored, files)...)
	}
	return files, nil
}

// ToRun reads a selection, and refuses one that has a fault or no scenario.
func (c *Chooser) ToRun(ctx context.Context, project string, wanted *apiv1.Selection) (*selection.Selection, error) {
	chosen, err := c.Read(ctx, project, wanted)
	switch {
	case err != nil:
		return nil, err
	case chosen.Faults != nil:
		return nil, refusal.Blame(gherkin.Join(chosen.Faults))
	case len(chosen.Scenarios)+chosen.Elsewhere == 0:
		return nil, refusal.Blame(chosen.Filter.Nothing([]string{"the selection"}))
	}
	return chosen, nil
}

// Check refuses a selection whose filters cannot be read, or whose paths the project does not have. It parses no file.
func (c *Chooser) Check(ctx context.Context, project string, wanted *apiv1.Selection) error {
	filter, err := filterOf(wanted)
	if err != nil {
		return err
	}
	if _, err := selection.Select(nil, filter); err != nil {
		return refusal.Blame(err)
	}
	_, err = c.storedFiles(ctx, project, wanted.GetPaths())
	return err
}

// WholeProject reads a project's files but for some. In one that is past a limit, that is the fault of every file.
func (c *Chooser) WholeProject(ctx context.Context, project string, except []selection.File) (*selection.Selection, error) {
	files, err := c.storedFiles(ctx, project, nil)
	files = without(files, except)
	if refusal.Code(err) == connect.CodeInvalidArgument {
		return tooLarge(files, err), nil
	}
	if err != nil {
		return nil, err
	}
	stored, err := selection.Select(files, selection.Filter{Mappings: c.Mappings.Split()})
	if err != nil {
		return tooLarge(files, err), nil
	}
	return stored, nil
}

func tooLarge(files []selection.File, problem error) *selection.Selection {
	faulty := &selection.Selection{}
	for _, file := range files {
		faulty.Faults = append(faulty.Faults, &gherkin.Error{URI: file.URI, Line: 1, Column: 1, Message: "its project is too large: " + problem.Error()})
	}
	return faulty
}

func without(files, left []selection.File) []selection.File {
	out := map[string]bool{}
	for _, f := range left {
		out[f.URI] = true
	}
	return slices.DeleteFunc(files, func(f selection.File) bool { return out[f.URI] })
}

func sentFiles(sent []*apiv1.File) ([]selection.File, error) {
	var files []selection.File
	seen := map[string]bool{}
	for _, f := range sent {
		if name := f.GetPath(); name == "" || len(name) > maxSentPath || seen[name] {
			return nil, refusal.Invalid("each file needs a path of its own, of up to %d bytes", maxSentPath)
		}
		content, err := text.Decode(f.GetPath(), []byte(f.GetText()))
		if err != nil {
			return nil, refusal.Blame(err)
		}
		file := selection.File{URI: f.GetPath(), Text: content}
		for _, line := range f.GetLines() {
			file.Lines = append(file.Lines, int(line))
		}
		files = append(files, file)
		seen[file.URI] = true
	}
	return files, nil
}

// storedFiles returns the project's files that paths name, or with none all. If they are too large it refuses, and still names them.
func (c *Chooser) storedFiles(ctx context.Context, project string, paths []string) ([]selection.File, error) {
	return c.stored(ctx, project, func(stored []string) ([]selection.File, error) { return pick(stored, paths) })
}

// Composites returns the .steps files that are sent, or with none those of the project, if one is named.
func (c *Chooser) Composites(ctx context.Context, project string, sent []*apiv1.File) ([]selection.File, error) {
	if len(sent) == 0 && project != "" {
		return c.storedComposites(ctx, project)
	}
	if len(sent) > projects.MaxFiles {
		return nil, refusal.Invalid("a request has up to %d files", projects.MaxFiles)
	}
	files, err := sentFiles(sent)
	return slices.DeleteFunc(files, func(f selection.File) bool { return !composite.IsFile(f.URI) }), err
}

func (c *Chooser) storedComposites(ctx context.Context, project string) ([]selection.File, error) {
	return c.stored(ctx, project, func(stored []string) ([]selection.File, error) {
		return pick(slices.DeleteFunc(stored, func(path string) bool { return !composite.IsFile(path) }), nil)
	})
}

func (c *Chooser) stored(ctx context.Context, project string, among func(paths []string) ([]selection.File, error)) ([]selection.File, error) {
	revisions, err := c.Files.List(ctx, project, false, "", projects.MaxFiles)
	if err != nil {
		return nil, err
	}
	var stored []string
	hashes := map[string]string{}
	for _, r := range revisions {
		stored = append(stored, r.Path)
		hashes[r.Path] = r.Hash
	}
	files, err := among(stored)
	if err != nil {
		return nil, err
	}
	size := 0
	for i, file := range files {
		content, err := c.Files.Text(ctx, hashes[file.URI])
		if err != nil {
			return nil, err
		}
		files[i].Text = content
		size += len(content)
		if size > selection.MaxTotalBytes {
			return files, refusal.Invalid("the files come to more than %d MiB; split them into several runs", selection.MaxTotalBytes>>20)
		}
	}
	return files, nil
}
