// Package static finds teams at fixed addresses, by asking each who it is.
package static

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/registry"
)

// Directory is the teams at a list of addresses.
type Directory struct {
	environment string
	teams       atomic.Pointer[[]registry.Team]

	mu    sync.Mutex
	slots []*slot
}

// slot is an address and whoever was last seen there.
type slot struct {
	peer     *link.Peer
	manifest *registry.Manifest
	healthy  bool
}

// Open asks each address who it is. One that does not answer stands for the team
// in lastSeen, which is then offline. If it has none, Open fails: without that
// manifest the team's steps would pass for undefined.
func Open(ctx context.Context, pool *link.Pool, environment string, addresses []string,
	lastSeen func(address string) *registry.Manifest,
) (*Directory, error) {
	d := &Directory{environment: environment}
	for _, address := range slices.Compact(slices.Sorted(slices.Values(addresses))) {
		peer, err := pool.Peer(address)
		if err != nil {
			return nil, err
		}
		d.slots = append(d.slots, &slot{peer: peer})
	}
	errs := make([]error, len(d.slots))
	var asking sync.WaitGroup
	for i, s := range d.slots {
		asking.Go(func() { errs[i] = d.first(ctx, s, lastSeen) })
	}
	asking.Wait()
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	d.publish()
	return d, nil
}

func (d *Directory) first(ctx context.Context, s *slot, lastSeen func(string) *registry.Manifest) error {
	identity, err := s.peer.Describe(ctx)
	if err != nil {
		s.manifest = lastSeen(s.peer.Address)
		if s.manifest == nil {
			return fmt.Errorf("no team answers at %s: %w", s.peer.Address, err)
		}
		return nil
	}
	if !identity.Serves(d.environment) {
		return fmt.Errorf("team %s at %s serves environment %s, not %s; choose it with --env",
			identity.Manifest.GetTeam(), s.peer.Address, identity.Environment, d.environment)
	}
	s.manifest = identity.Manifest
	s.healthy = !identity.Draining
	return nil
}

// Teams returns the latest picture. The pointer changes when the picture does.
func (d *Directory) Teams() *[]registry.Team { return d.teams.Load() }

// Refresh looks again at the addresses of one team.
func (d *Directory) Refresh(ctx context.Context, team string) {
	for _, s := range d.slotsOf(team) {
		d.look(ctx, s)
	}
}

// Poll asks every address who it is now.
func (d *Directory) Poll(ctx context.Context) {
	var asking sync.WaitGroup
	for _, s := range d.slots {
		asking.Go(func() { d.look(ctx, s) })
	}
	asking.Wait()
}

func (d *Directory) look(ctx context.Context, s *slot) {
	identity, err := s.peer.Describe(ctx)
	if ctx.Err() != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	before := *s
	s.healthy = err == nil && identity.Serves(d.environment) && identity.Manifest.GetTeam() == s.manifest.GetTeam()
	if s.healthy {
		s.manifest = identity.Manifest
		s.healthy = !identity.Draining
	}
	if *s != before {
		d.publish()
	}
}

func (d *Directory) slotsOf(team string) []*slot {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.slots), func(s *slot) bool { return s.manifest.GetTeam() != team })
}

func (d *Directory) publish() {
	var teams []registry.Team
	for _, s := range d.slots {
		i := slices.IndexFunc(teams, func(t registry.Team) bool { return t.Name == s.manifest.GetTeam() })
		if i < 0 {
			i = len(teams)
			teams = append(teams, registry.Team{Name: s.manifest.GetTeam()})
		}
		team := &teams[i]
		known := slices.ContainsFunc(team.Manifests, func(m *registry.Manifest) bool { return m.Hash == s.manifest.Hash })
		if !team.Online() {
			team.Manifests = []*registry.Manifest{s.manifest}
		} else if s.healthy && !known {
			team.Manifests = append(team.Manifests, s.manifest)
		}
		team.Instances = append(team.Instances,
			registry.Instance{Address: s.peer.Address, ManifestHash: s.manifest.Hash, Healthy: s.healthy})
	}
	d.teams.Store(&teams)
}

// Seen returns who answered at each address that did.
func (d *Directory) Seen() map[string]*registry.Manifest {
	d.mu.Lock()
	defer d.mu.Unlock()
	seen := map[string]*registry.Manifest{}
	for _, s := range d.slots {
		if s.healthy {
			seen[s.peer.Address] = s.manifest
		}
	}
	return seen
}
