// Package dispatch finds an instance for each step, and settles each call to one.
// It talks to teams over gRPC, and to nothing else.
package dispatch

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Directory is a source of teams.
type Directory interface {
	// Teams returns the same pointer for as long as nothing has changed.
	Teams() *[]registry.Team
	// Refresh looks again at a team that could not be reached.
	Refresh(ctx context.Context, team string)
}

// Mesh is the teams of one environment, as they come and go. It is safe for concurrent use.
type Mesh struct {
	pool    *link.Pool
	only    []string
	turn    atomic.Uint32
	outages outages

	mu          sync.Mutex
	directories []Directory
	seen        []*[]registry.Team
	catalog     *catalog.Catalog
}

// NewMesh joins directories. A team in an earlier one replaces that team in a later
// one. If only names any teams, the mesh knows no other.
func NewMesh(pool *link.Pool, only []string, directories ...Directory) *Mesh {
	return &Mesh{pool: pool, only: only, directories: directories, seen: make([]*[]registry.Team, len(directories))}
}

// Use replaces the directories, as when a service has been started.
func (m *Mesh) Use(directories ...Directory) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.directories = directories
	m.seen = make([]*[]registry.Team, len(directories))
}

func (m *Mesh) sources() []Directory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.directories
}

// Only returns a mesh of the same directories that knows only some teams. It starts from this one's work on their patterns.
func (m *Mesh) Only(teams []string) *Mesh {
	limited := NewMesh(m.pool, teams, m.sources()...)
	limited.catalog = m.Catalog()
	return limited
}

// Catalog returns the teams as they are now.
func (m *Mesh) Catalog() *catalog.Catalog {
	m.mu.Lock()
	defer m.mu.Unlock()
	changed := m.catalog == nil
	for i, d := range m.directories {
		if teams := d.Teams(); teams != m.seen[i] {
			m.seen[i] = teams
			changed = true
		}
	}
	if changed {
		m.catalog = catalog.Limited(merge(m.seen), m.only, m.catalog)
	}
	return m.catalog
}

func merge(lists []*[]registry.Team) []registry.Team {
	var teams []registry.Team
	for _, list := range lists {
		earlier := teams
		for _, team := range *list {
			if !slices.ContainsFunc(earlier, func(t registry.Team) bool { return t.Name == team.Name }) {
				teams = append(teams, team)
			}
		}
	}
	return teams
}

// Release tells an instance that a result of its is committed.
func (m *Mesh) Release(sent *recordv1.Sent) {
	peer, err := m.pool.Peer(sent.GetAddress())
	if err != nil {
		return
	}
	peer.Release(sent.GetExecution().GetId())
}
