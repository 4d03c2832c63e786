// Package catalogtest makes catalogs for tests.
package catalogtest

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Manifest returns a manifest whose patterns are on lines 1, 2 and so on of TEAM.go.
// One that starts with ^ or ends with $ is a regular expression.
func Manifest(team string, patterns ...string) *stepv1.Manifest {
	m := &stepv1.Manifest{Team: team, PlainNumbers: true}
	for i, source := range patterns {
		p := &stepv1.Pattern{
			Id: source, Source: source, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION,
			Location: &stepv1.Location{File: team + ".go", Line: uint32(i + 1)},
		}
		if strings.HasPrefix(source, "^") || strings.HasSuffix(source, "$") {
			p.Kind = stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION
		}
		m.Patterns = append(m.Patterns, p)
	}
	return m
}

// New returns a catalog with one healthy instance for each manifest. Of a team's manifests, the first is the newest.
func New(manifests ...*stepv1.Manifest) *catalog.Catalog {
	var teams []registry.Team
	for _, raw := range manifests {
		m, err := registry.NewManifest(raw)
		if err != nil {
			panic(err)
		}
		i := slices.IndexFunc(teams, func(t registry.Team) bool { return t.Name == m.GetTeam() })
		if i < 0 {
			i = len(teams)
			teams = append(teams, registry.Team{Name: m.GetTeam()})
		}
		teams[i].Manifests = append(teams[i].Manifests, m)
		teams[i].Instances = append(teams[i].Instances, registry.Instance{ManifestHash: m.Hash, Healthy: true})
	}
	return catalog.New(teams, nil)
}
