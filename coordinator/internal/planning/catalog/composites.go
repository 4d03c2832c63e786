package catalog

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Project stands where a team's name would, for a project's own composite steps. No team can have this name.
const Project = "this project"

// WithProject returns a catalog that has these composite steps of a project, and those of no other.
func (c *Catalog) WithProject(definitions []*composite.Definition) *Catalog {
	if len(definitions) == 0 && c.project == nil {
		return c
	}
	with := &Catalog{teams: c.teams, leftOut: c.leftOut, patterns: c.patterns, definitions: definitions, words: c.patterns.words, clock: c.clock}
	if len(definitions) == 0 {
		return with
	}
	m := &registry.Manifest{Manifest: &stepv1.Manifest{Team: Project}}
	entries := grouped(compileComposites(m, definitions, c.agreedTypes()))
	with.project = newPatterns([]*registry.Manifest{m}, map[string][]*Entry{key(m): entries})
	with.words = sync.OnceValue(func() *wordIndex { return newWordIndex(with.Entries()) })
	return with
}

// agreedTypes returns the teams' parameter types, but for a name that two of them give different meanings.
func (c *Catalog) agreedTypes() pattern.Types {
	types := pattern.Types{}
	disputed := map[string]bool{}
	for _, team := range c.teams {
		if len(team.Manifests) == 0 {
			continue
		}
		for name, expressions := range team.Manifests[0].Types() {
			if types[name] != nil && !slices.Equal(types[name], expressions) {
				disputed[name] = true
			}
			types[name] = expressions
		}
	}
	maps.DeleteFunc(types, func(name string, _ []string) bool { return disputed[name] })
	return types
}

// published returns a team's composite steps. A file that cannot be read becomes one broken pattern.
func published(m *registry.Manifest, types pattern.Types) []*Entry {
	var definitions []*composite.Definition
	var broken []*Entry
	for _, file := range m.GetStepsFiles() {
		own, err := readPublished(file)
		if err != nil {
			p := &stepv1.Pattern{Id: "composite file " + file.GetFile(), Source: file.GetFile(), Location: &stepv1.Location{File: file.GetFile()}}
			broken = append(broken, &Entry{Pattern: p, Manifest: m, Err: err})
		}
		definitions = append(definitions, own...)
	}
	return append(compileComposites(m, definitions, types), broken...)
}

func readPublished(file *stepv1.StepsFile) ([]*composite.Definition, error) {
	source, err := text.Decode(file.GetFile(), []byte(file.GetText()))
	if err != nil {
		return nil, err
	}
	return composite.Parse(file.GetFile(), source)
}

func compileComposites(m *registry.Manifest, definitions []*composite.Definition, types pattern.Types) []*Entry {
	var entries []*Entry
	seen := map[string]int{}
	for _, d := range definitions {
		seen[d.Expression]++
		e := &Entry{Manifest: m, Composite: d, Pattern: &stepv1.Pattern{
			Id:   fmt.Sprint("composite ", seen[d.Expression], " ", d.Expression),
			Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION, Source: d.Heading, Description: d.Description,
			Location: &stepv1.Location{File: d.URI, Line: d.Line}, Table: need(d.TakesTable()), DocString: need(d.TakesDocString()),
		}}
		e.Compiled, e.Err = pattern.Compile(&stepv1.Pattern{Kind: e.GetKind(), Source: d.Expression}, types)
		entries = append(entries, e)
	}
	return entries
}

func need(taken bool) stepv1.Need {
	if taken {
		return stepv1.Need_NEED_REQUIRED
	}
	return stepv1.Need_NEED_NONE
}
