package selection

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ReadComposites selects only the .steps files under the paths of a project.
func ReadComposites(project []string) (*Selection, error) {
	r := &reader{positions: map[string]int{}}
	if err := r.addComposites(project); err != nil {
		return nil, err
	}
	return Select(r.files, Filter{})
}

// addComposites adds the .steps files beside those that have been read, and under the paths of their project.
func (r *reader) addComposites(project []string) error {
	var folders []string
	for _, file := range r.files {
		folders = append(folders, filepath.Dir(filepath.FromSlash(file.URI)))
	}
	var errs []error
	for _, path := range project {
		path, _ = SplitLines(path)
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			errs = append(errs, err)
		case info.IsDir():
			errs = append(errs, r.addFolder(path, nil, composite.IsFile))
		default:
			folders = append(folders, filepath.Dir(path))
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		errs = append(errs, r.addBeside(folder))
	}
	return errors.Join(errs...)
}

func (r *reader) addBeside(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if composite.IsFile(entry.Name()) && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			err = errors.Join(err, r.addFile(filepath.Join(folder, entry.Name()), nil))
		}
	}
	return err
}

func (s *Selection) readComposites() {
	for _, file := range s.Files {
		if !composite.IsFile(file.URI) {
			continue
		}
		definitions, err := composite.Parse(file.URI, file.Text)
		s.Faults = append(s.Faults, gherkin.Errors(err)...)
		s.Composites = append(s.Composites, definitions...)
		s.Sources = append(s.Sources, &recordv1.Source{Uri: file.URI, Text: file.Text})
	}
}

// withTags returns a function that gives a copy of a scenario the tags of its composite steps, if the filter depends on those.
func (s *Selection) withTags(c *catalog.Catalog) func(*recordv1.Plan) *recordv1.Plan {
	if !s.dependsOn(c) {
		return func(p *recordv1.Plan) *recordv1.Plan { return p }
	}
	planner := plan.New(c.WithProject(s.Composites))
	return func(p *recordv1.Plan) *recordv1.Plan {
		sketch := plan.Sketch(p)
		// Whoever runs or checks the scenario meets its faults again.
		_ = planner.Expand(sketch)
		return sketch
	}
}

// dependsOn says whether the filter asks for a tag that a composite step has.
func (s *Selection) dependsOn(c *catalog.Catalog) bool {
	asked := s.Filter.askedTags()
	if asked == nil {
		return false
	}
	return slices.ContainsFunc(c.WithProject(s.Composites).Entries(), func(e *catalog.Entry) bool {
		return e.Composite != nil && slices.ContainsFunc(e.Composite.Tags, func(tag string) bool { return slices.Contains(asked, tag) })
	})
}
