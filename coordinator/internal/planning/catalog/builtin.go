package catalog

import (
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/registry"
)

// builtIn returns the steps that the coordinator does itself. Every catalog matches and lists them.
// They are not among its teams, entries or manifests, so no count, conflict or stored run changes for those who do not use them.
var builtIn = sync.OnceValue(func() *patterns { return newPatterns([]*registry.Manifest{builtin.Manifest()}, nil) })

// Has says whether steps can go to a team.
func (c *Catalog) Has(team string) bool {
	return team == builtin.Team || len(c.Team(team).Manifests) > 0
}

// Online says whether a team can take steps now.
func (c *Catalog) Online(team string) bool { return team == builtin.Team || c.Team(team).Online() }

// listedTeams adds the built-in team to the others.
func (c *Catalog) listedTeams() []registry.Team {
	if c.Team(builtin.Team).Manifests != nil {
		return c.teams
	}
	return append(slices.Clone(c.teams), registry.Team{Name: builtin.Team, Manifests: builtIn().manifests})
}
