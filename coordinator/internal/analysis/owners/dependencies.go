package owners

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// link says that a team reads a key which another sets: in a step, or if that is nil in a hook.
type link struct {
	reader, writer, key string
	step                *catalog.Entry
}

// declaredLinks joins what steps say they need with what steps and hooks say they provide.
func (u *usage) declaredLinks() {
	readers := map[string][]string{}
	for _, e := range u.catalog.Entries() {
		for _, key := range e.GetNeeds() {
			key = u.keys.Declared(key)
			readers[key] = appendOnce(readers[key], e.Team())
		}
	}
	join := func(writer string, step *catalog.Entry, keys []string) {
		for _, key := range keys {
			key = u.keys.Declared(key)
			for _, reader := range readers[key] {
				if !u.hasTwin(reader, step) {
					u.links[link{reader, writer, key, step}] = true
				}
			}
		}
	}
	for _, e := range u.catalog.Entries() {
		join(e.Team(), e, e.GetProvides())
	}
	for _, m := range u.catalog.Manifests() {
		for _, h := range m.GetHooks() {
			join(m.GetTeam(), nil, h.GetProvides())
		}
	}
}

// hasTwin says whether a team has another's step itself, from a library, and so does not depend on it.
func (u *usage) hasTwin(team string, step *catalog.Entry) bool {
	return step != nil && step.GetShared() && slices.ContainsFunc(u.catalog.Team(team).Manifests, func(m *registry.Manifest) bool {
		return slices.ContainsFunc(m.GetPatterns(), func(p *stepv1.Pattern) bool { return p.GetShared() && p.GetSource() == step.GetSource() })
	})
}

// dependencies sums the links up by pair of teams, and notes each step's dependants.
func (u *usage) dependencies() []*catalogv1.Dependency {
	pairs := map[[2]string]*catalogv1.Dependency{}
	for l := range u.links {
		if l.reader == l.writer {
			continue
		}
		pair := [2]string{l.reader, l.writer}
		if pairs[pair] == nil {
			pairs[pair] = &catalogv1.Dependency{Team: l.reader, On: l.writer}
		}
		pairs[pair].Keys = sortedSet(append(pairs[pair].Keys, l.key))
		if use := u.uses[l.step]; use != nil {
			use.Dependants = sortedSet(append(use.Dependants, l.reader))
		}
	}
	return slices.SortedFunc(maps.Values(pairs), func(a, b *catalogv1.Dependency) int {
		return cmp.Or(cmp.Compare(a.GetTeam(), b.GetTeam()), cmp.Compare(a.GetOn(), b.GetOn()))
	})
}
