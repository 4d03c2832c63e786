package app

import (
	"context"
	"path"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	maxFilters      = 100
	maxFilterLength = 8 << 10
	maxSentPath     = 1024
)

func filterOf(s *apiv1.Selection) (selection.Filter, error) {
	f := selection.Filter{Tags: s.GetTags(), Names: s.GetNames(), Order: s.GetOrder(), Shard: s.GetShard(), Mappings: s.GetMappings()}
	filters := slices.Concat(s.GetTags(), s.GetNames(), s.GetMappings(), []string{s.GetOrder()})
	if len(filters) > maxFilters || len(strings.Join(filters, "")) > maxFilterLength || len(s.GetPaths())+len(s.GetFiles()) > record.MaxFiles {
		return f, invalid("a selection has up to %d files and paths, and %d tag expressions, names and mappings in %d KiB", record.MaxFiles, maxFilters, maxFilterLength>>10)
	}
	return f, nil
}

// read reads a selection, whose files may have faults. The caller must be allowed to read the project, if there is one.
func (s *Server) read(ctx context.Context, project string, wanted *apiv1.Selection) (*selection.Selection, error) {
	filter, err := filterOf(wanted)
	if err != nil {
		return nil, err
	}
	if len(filter.Mappings) == 0 {
		filter.Mappings = s.config.Mappings.Split()
	}
	files, err := sentFiles(wanted.GetFiles())
	if err != nil {
		return nil, err
	}
	if paths := wanted.GetPaths(); len(paths) > 0 || files == nil && project != "" {
		stored, err := s.storedFiles(ctx, project, paths)
		if err != nil {
			return nil, err
		}
		files = append(files, withoutFiles(stored, files)...)
	}
	chosen, err := selection.Select(files, filter)
	if err != nil {
		return nil, blame(err)
	}
	chosen.Rerun = wanted.GetRerun()
	chosen.LeftOut = wanted.GetLeftOut()
	return chosen, nil
}

func withoutFiles(files, left []selection.File) []selection.File {
	out := map[string]bool{}
	for _, f := range left {
		out[f.URI] = true
	}
	return slices.DeleteFunc(files, func(f selection.File) bool { return out[f.URI] })
}

// choose reads a selection to run.
func (s *Server) choose(ctx context.Context, project string, wanted *apiv1.Selection) (*selection.Selection, error) {
	chosen, err := s.read(ctx, project, wanted)
	switch {
	case err != nil:
		return nil, err
	case chosen.Faults != nil:
		return nil, blame(gherkin.Join(chosen.Faults))
	case len(chosen.Scenarios)+chosen.Elsewhere == 0:
		return nil, blame(chosen.Filter.Nothing([]string{"the selection"}))
	}
	return chosen, nil
}

func sentFiles(sent []*apiv1.File) ([]selection.File, error) {
	var files []selection.File
	seen := map[string]bool{}
	for _, f := range sent {
		if name := f.GetPath(); name == "" || len(name) > maxSentPath || seen[name] {
			return nil, invalid("each file needs a path of its own, of up to %d bytes", maxSentPath)
		}
		content, err := text.Decode(f.GetPath(), []byte(f.GetText()))
		if err != nil {
			return nil, blame(err)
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

// storedFiles returns the project's files that paths name, or with none all.
func (s *Server) storedFiles(ctx context.Context, project string, paths []string) ([]selection.File, error) {
	all, err := s.store.Files(ctx, project, false, "", record.MaxFiles)
	if err != nil {
		return nil, err
	}
	files, revisions, err := pick(all, paths)
	for i, size := 0, 0; err == nil && i < len(files); i++ {
		files[i].Text, err = s.store.Text(ctx, revisions[i])
		size += len(files[i].Text)
		if size > selection.MaxTotalBytes {
			err = invalid("the files come to more than %d MiB; split them into several runs", selection.MaxTotalBytes>>20)
		}
	}
	return files, err
}

// LostPaths returns those of some paths that name none of a project's files.
func LostPaths(files []*apiv1.Revision, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, _, err := pick(files, []string{path})
		return err == nil
	})
}

func pick(all []*apiv1.Revision, paths []string) (files []selection.File, revisions []*apiv1.Revision, err error) {
	if paths == nil {
		paths = []string{"."}
	}
	positions := map[string]int{}
	for _, argument := range paths {
		name, lines := selection.SplitLines(norm.NFC.String(argument))
		name = path.Clean("/" + name)[1:]
		found := name == ""
		for _, r := range all {
			inside := lines == nil && (name == "" || strings.HasPrefix(r.GetPath(), name) && strings.HasPrefix(r.GetPath()[len(name):], "/"))
			if r.GetPath() != name && !inside {
				continue
			}
			found = true
			if i, known := positions[r.GetPath()]; known {
				files[i].Also(lines)
			} else if selection.HoldsScenarios(r.GetPath()) {
				positions[r.GetPath()] = len(files)
				files = append(files, selection.File{URI: r.GetPath(), Lines: lines})
				revisions = append(revisions, r)
			}
		}
		if !found {
			return nil, nil, invalid("%.300s: the project has no such file or folder", argument)
		}
	}
	return files, revisions, nil
}

// PreviewSelection gives what is wrong with a selection as an answer, as a form asks while somebody is still typing.
func (s *Server) PreviewSelection(ctx context.Context, r *apiv1.PreviewSelectionRequest) (*apiv1.PreviewSelectionResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.read(ctx, r.GetProject(), r.GetSelection())
	if code, problem := Explain(err); code == connect.CodeInvalidArgument {
		return &apiv1.PreviewSelectionResponse{Problem: problem}, nil
	}
	if err != nil {
		return nil, err
	}
	preview := &apiv1.PreviewSelectionResponse{Scenarios: uint32(len(chosen.Scenarios)), Files: map[string]uint32{}, Tags: map[string]uint32{}}
	for _, p := range chosen.Plans() {
		preview.Files[p.GetUri()]++
		for _, tag := range slices.Compact(slices.Sorted(slices.Values(p.GetTags()))) {
			preview.Tags[tag]++
		}
	}
	if chosen.Faults != nil {
		preview.Problem = gherkin.Join(chosen.Faults).Error()
	}
	return preview, nil
}
