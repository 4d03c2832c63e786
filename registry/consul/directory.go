package consul

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/consul/api"
	"golang.org/x/sync/errgroup"

	"github.com/stepmesh/stepmesh/registry"
)

// Directory follows the teams of one environment. While Consul is away it keeps
// the last picture.
//
// Two blocking queries serve any number of teams, as an agent allows a client only
// 200 connections: one on the manifests and one on the health checks.
type Directory struct {
	client      *api.Client
	environment string
	teams       atomic.Pointer[[]registry.Team]
	stop        context.CancelFunc
	watchers    sync.WaitGroup

	// checks sums up each team's health checks. Only the health watcher uses it.
	checks map[string]string

	mu        sync.Mutex
	stored    map[string]shelf
	instances map[string][]registry.Instance
}

// shelf is what the key-value store holds for one team.
type shelf struct {
	last      string
	manifests map[string]published
}

type published struct {
	*registry.Manifest
	at uint64
}

// Watch reads the environment's teams from the agent at address, and follows them until Close.
func Watch(ctx context.Context, address, environment string) (*Directory, error) {
	client, _, err := newClient(address)
	if err != nil {
		return nil, err
	}
	d := &Directory{client: client, environment: environment, instances: map[string][]registry.Instance{}}
	queries := []query{d.readHealth, d.readManifests}
	indexes := make([]uint64, len(queries))
	for i, read := range queries {
		indexes[i], err = read.once(ctx, 0)
		if forbidden(err) {
			return nil, fmt.Errorf(`reading the teams from Consul: %w. CONSUL_HTTP_TOKEN must be able to read them, with key_prefix "stepmesh/%s/" { policy = "list" }`, err, environment)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the teams from Consul: %w", err)
		}
	}
	ctx, d.stop = context.WithCancel(context.WithoutCancel(ctx))
	for i, read := range queries {
		d.watchers.Go(func() { read.follow(ctx, indexes[i]) })
	}
	return d, nil
}

// Teams returns the latest picture. The pointer changes when the picture may have.
func (d *Directory) Teams() *[]registry.Team { return d.teams.Load() }

// Refresh does nothing, as Consul reports each change unasked.
func (d *Directory) Refresh(context.Context, string) {}

// Close stops following Consul.
func (d *Directory) Close() {
	d.stop()
	d.watchers.Wait()
}

func (d *Directory) readManifests(options *api.QueryOptions) (uint64, error) {
	prefix := teamsPrefix(d.environment)
	pairs, meta, err := d.client.KV().List(prefix, options)
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	stored := map[string]shelf{}
	for _, pair := range pairs {
		team, key, _ := strings.Cut(strings.TrimPrefix(pair.Key, prefix), "/")
		s := stored[team]
		if s.manifests == nil {
			s.manifests = map[string]published{}
		}
		if key == lastKey {
			s.last = string(pair.Value)
		} else if hash, ok := strings.CutPrefix(key, manifestsKey); ok {
			if m := d.manifest(team, hash, pair); m != nil {
				s.manifests[hash] = published{m, pair.Flags}
			}
		}
		stored[team] = s
	}
	d.stored = stored
	d.publish()
	return meta.LastIndex, nil
}

// manifest trusts the key, which Consul's ACLs guard, and not what the manifest says of itself.
func (d *Directory) manifest(team, hash string, pair *api.KVPair) *registry.Manifest {
	if known, ok := d.stored[team].manifests[hash]; ok {
		return known.Manifest
	}
	m, err := unpack(pair.Value)
	if err == nil && m.GetTeam() != team {
		err = fmt.Errorf("it claims to be of team %s", m.GetTeam())
	}
	if err != nil {
		slog.Warn("ignoring a manifest in Consul", "key", pair.Key, "error", err)
		return nil
	}
	// The key's hash is the one that registrations carry, whichever version computed it.
	m.Hash = hash
	return m
}

func (d *Directory) readHealth(options *api.QueryOptions) (uint64, error) {
	prefix := serviceName(d.environment, "")
	options.Filter = fmt.Sprintf(`ServiceName == "" or ServiceName matches "^%s"`, prefix)
	all, meta, err := d.client.Health().State(api.HealthAny, options)
	if err != nil {
		return 0, err
	}
	checks := summarise(all, prefix)
	var fetching errgroup.Group
	fetching.SetLimit(8)
	for team := range checks {
		if checks[team] != d.checks[team] {
			fetching.Go(func() error { return d.readInstances(options.Context(), team) })
		}
	}
	if err := fetching.Wait(); err != nil {
		d.checks = nil
		return 0, err
	}
	d.checks = checks
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.instances, func(team string, _ []registry.Instance) bool { return checks[team] == "" })
	d.publish()
	return meta.LastIndex, nil
}

// summarise gives each team a text that changes when its instances or their health do.
func summarise(checks api.HealthChecks, servicePrefix string) map[string]string {
	nodes := map[string]string{}
	for _, c := range checks {
		if c.ServiceName == "" {
			nodes[c.Node] += c.CheckID + c.Status
		}
	}
	teams := map[string]string{}
	for _, c := range checks {
		if team, ok := strings.CutPrefix(c.ServiceName, servicePrefix); ok {
			teams[team] += c.Node + c.CheckID + c.Status + nodes[c.Node]
		}
	}
	return teams
}

func (d *Directory) readInstances(ctx context.Context, team string) error {
	entries, _, err := d.client.Health().Service(serviceName(d.environment, team), "", false, new(api.QueryOptions).WithContext(ctx))
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.instances[team] = instancesOf(entries)
	return nil
}

func (d *Directory) publish() {
	var teams []registry.Team
	for _, name := range slices.Sorted(maps.Keys(d.stored)) {
		if team := d.stored[name].team(name, d.instances[name]); len(team.Manifests) > 0 {
			teams = append(teams, team)
		}
	}
	d.teams.Store(&teams)
}

func (s shelf) team(name string, instances []registry.Instance) registry.Team {
	team := registry.Team{Name: name}
	live := map[string]published{}
	for _, instance := range instances {
		m, known := s.manifests[instance.ManifestHash]
		instance.Healthy = instance.Healthy && known
		if instance.Healthy {
			live[m.Hash] = m
		}
		team.Instances = append(team.Instances, instance)
	}
	if last, ok := s.manifests[s.last]; ok && len(live) == 0 {
		live[s.last] = last
	}
	newestFirst := func(a, b published) int { return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(a.Hash, b.Hash)) }
	for _, m := range slices.SortedFunc(maps.Values(live), newestFirst) {
		team.Manifests = append(team.Manifests, m.Manifest)
	}
	return team
}
