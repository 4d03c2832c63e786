// Package catalog says which team owns a step's text. It works on one picture of an
// environment's teams, and does no I/O.
package catalog

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Entry is one pattern of one manifest.
type Entry struct {
	*stepv1.Pattern
	Manifest *registry.Manifest
	// Compiled is nil if the pattern is broken. Err then says why.
	Compiled *pattern.Pattern
	Err      error
	// Composite is nil for a step that a team's own code does.
	Composite *composite.Definition

	group *group
}

// group is what the entries of one manifest know of each other.
type group struct {
	ids map[string]bool
	// shared holds the sources of those that are marked as shared.
	shared map[string]bool
}

func grouped(entries []*Entry) []*Entry {
	g := &group{ids: map[string]bool{}, shared: map[string]bool{}}
	for _, e := range entries {
		e.group = g
		g.ids[e.GetId()] = true
		if e.GetShared() {
			g.shared[e.GetSource()] = true
		}
	}
	return entries
}

// Team returns the name of the pattern's team.
func (e *Entry) Team() string { return e.Manifest.GetTeam() }

// Binding describes the pattern for the record.
func (e *Entry) Binding() *recordv1.Binding {
	return &recordv1.Binding{
		Team: e.Team(), DefinitionId: e.GetId(), Pattern: e.GetSource(), Kind: e.GetKind(), Location: e.GetLocation(),
		Repeatable: e.GetRepeatable(), Timeout: e.GetTimeout(), Version: e.Manifest.GetVersion(), Composite: e.Composite != nil,
	}
}

// Catalog is the teams of one environment. Nothing changes it, so it is safe for concurrent use.
type Catalog struct {
	teams []registry.Team
	// leftOut holds the teams that the catalog has been limited to do without.
	leftOut []string
	*patterns
	// project holds the patterns of definitions, which are a project's composite steps. It is nil if there are none.
	project     *patterns
	definitions []*composite.Definition
	words       func() *wordIndex
	clock       *wait.Clock
}

// patterns is the part of a catalog that stays the same while only health changes.
type patterns struct {
	manifests []*registry.Manifest
	compiled  map[string][]*Entry
	// usable holds the entries that compile: by team, then from newest manifest to oldest.
	usable []*Entry
	index  *pattern.Index
	words  func() *wordIndex
	byID   func() map[[2]string]*Entry
}

// New makes a catalog. It takes over the work that went into previous, which may be nil.
func New(teams []registry.Team, previous *Catalog) *Catalog {
	c := &Catalog{teams: slices.SortedFunc(slices.Values(teams), func(a, b registry.Team) int { return cmp.Compare(a.Name, b.Name) })}
	var manifests []*registry.Manifest
	for _, team := range c.teams {
		manifests = append(manifests, team.Manifests...)
	}
	switch {
	case previous == nil:
		c.patterns = newPatterns(manifests, nil)
	case slices.EqualFunc(manifests, previous.manifests, func(a, b *registry.Manifest) bool { return key(a) == key(b) }):
		c.patterns = previous.patterns
	default:
		c.patterns = newPatterns(manifests, previous.compiled)
	}
	c.words = c.patterns.words
	return c
}

// Of makes a catalog of manifests that have no instances. Of a team's, the first is the newest.
func Of(manifests []*registry.Manifest, previous *Catalog) *Catalog {
	var teams []registry.Team
	for _, m := range manifests {
		i := slices.IndexFunc(teams, func(t registry.Team) bool { return t.Name == m.GetTeam() })
		if i < 0 {
			i = len(teams)
			teams = append(teams, registry.Team{Name: m.GetTeam()})
		}
		teams[i].Manifests = append(teams[i].Manifests, m)
	}
	return New(teams, previous)
}

// key has the team in it, so that no team can stand in for another by claiming its hash.
func key(m *registry.Manifest) string { return m.GetTeam() + "/" + m.Hash }

func newPatterns(manifests []*registry.Manifest, known map[string][]*Entry) *patterns {
	p := &patterns{manifests: manifests, compiled: map[string][]*Entry{}}
	var indexed []*pattern.Pattern
	for _, m := range manifests {
		entries, ok := known[key(m)]
		if !ok {
			entries = compile(m)
		}
		p.compiled[key(m)] = entries
		for _, e := range entries {
			if e.Err == nil {
				p.usable = append(p.usable, e)
				indexed = append(indexed, e.Compiled)
			}
		}
	}
	p.index = pattern.NewIndex(indexed)
	p.words = sync.OnceValue(func() *wordIndex { return newWordIndex(p.entries()) })
	p.byID = sync.OnceValue(func() map[[2]string]*Entry {
		entries := map[[2]string]*Entry{}
		for _, e := range p.entries() {
			entries[[2]string{e.Team(), e.GetId()}] = e
		}
		return entries
	})
	return p
}

func compile(m *registry.Manifest) []*Entry {
	types := m.Types()
	entries := make([]*Entry, len(m.GetPatterns()))
	for i, p := range m.GetPatterns() {
		entries[i] = &Entry{Pattern: p, Manifest: m}
		entries[i].Compiled, entries[i].Err = pattern.Compile(p, types)
	}
	return grouped(append(entries, published(m, types)...))
}

// Teams returns the teams in the order of their names.
func (c *Catalog) Teams() []registry.Team { return c.teams }

// Team returns the team with this name. For an unknown name it has no manifests.
func (c *Catalog) Team(name string) registry.Team {
	i, found := slices.BinarySearchFunc(c.teams, name, func(t registry.Team, name string) int { return cmp.Compare(t.Name, name) })
	if !found {
		return registry.Team{Name: name}
	}
	return c.teams[i]
}

// Names says whether a team has this name, even one that the catalog has been limited to do without.
func (c *Catalog) Names(team string) bool {
	return c.Has(team) || slices.Contains(c.leftOut, team)
}

// Manifests returns every team's manifests.
func (p *patterns) Manifests() []*registry.Manifest { return p.manifests }

// Entries returns each pattern once, though several of its team's manifests may have it. A project's composite steps come last.
func (c *Catalog) Entries() []*Entry {
	if c.project == nil {
		return c.entries()
	}
	return append(c.entries(), c.project.entries()...)
}

func (p *patterns) entries() []*Entry {
	var entries []*Entry
	seen := map[[2]string]bool{}
	for _, m := range p.manifests {
		for _, e := range p.compiled[key(m)] {
			if id := [2]string{e.Team(), e.GetId()}; !seen[id] {
				seen[id] = true
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// Only returns a catalog of one manifest.
func (c *Catalog) Only(m *registry.Manifest) *Catalog {
	return New([]registry.Team{{Name: m.GetTeam(), Manifests: []*registry.Manifest{m}}}, c)
}

// Limited returns a catalog of only the named teams, or of all if none is named.
func Limited(teams []registry.Team, only []string, previous *Catalog) *Catalog {
	var kept []registry.Team
	var leftOut []string
	for _, team := range teams {
		if len(only) == 0 || slices.Contains(only, team.Name) {
			kept = append(kept, team)
		} else {
			leftOut = append(leftOut, team.Name)
		}
	}
	c := New(kept, previous)
	c.leftOut = leftOut
	return c
}

// WithClock returns a catalog whose steps are read with the moments of an environment's calendar.
func (c *Catalog) WithClock(clock wait.Clock) *Catalog {
	with := *c
	with.clock = &clock
	return &with
}

// Clock is nil if nobody has said which environment the catalog is for.
func (c *Catalog) Clock() *wait.Clock { return c.clock }

// LeftOut names the teams that the catalog has been limited to do without.
func (c *Catalog) LeftOut() []string { return c.leftOut }

// With returns a catalog in which a manifest is all that its team has, and is online.
func (c *Catalog) With(m *registry.Manifest) *Catalog {
	team := registry.Team{Name: m.GetTeam(), Manifests: []*registry.Manifest{m}, Instances: []registry.Instance{{ManifestHash: m.Hash, Healthy: true}}}
	return c.withTeams(append(c.Without(team.Name).teams, team))
}

// Without returns a catalog that lacks a team.
func (c *Catalog) Without(team string) *Catalog {
	return c.withTeams(slices.DeleteFunc(slices.Clone(c.teams), func(t registry.Team) bool { return t.Name == team }))
}

func (c *Catalog) withTeams(teams []registry.Team) *Catalog {
	with := New(teams, c)
	with.leftOut = c.leftOut
	with.clock = c.clock
	return with.WithProject(c.definitions)
}

// Entry returns the pattern that a step is bound to, or nil.
func (c *Catalog) Entry(b *recordv1.Binding) *Entry {
	id := [2]string{b.GetTeam(), b.GetDefinitionId()}
	if b.GetTeam() == Project && c.project != nil {
		return c.project.byID()[id]
	}
	if builtin.InCoordinator(b) {
		return builtIn().byID()[id]
	}
	return c.byID()[id]
}
