package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/owners"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/link"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// Survey is the operations that look at an environment and run nothing. They use the
// record in the data folder if there is one, and make none.
type Survey struct {
	Site   Site
	Record record.Location
	Notify Notify
}

func (s Survey) openStore(ctx context.Context) (store *record.Store, closeStore func(), err error) {
	if !s.Record.Exists() {
		return nil, func() {}, nil
	}
	store, err = record.Open(ctx, s.Record)
	return store, func() { _ = store.Close() }, err
}

// look starts what a provider picks, for as long as it takes to use the teams.
func (s Survey) look(ctx context.Context, p *provider, use func(*teams) error) error {
	store, closeStore, err := s.openStore(ctx)
	if err != nil {
		return err
	}
	defer closeStore()
	p.teams = &teams{store: store}
	p.dir = filepath.Join(os.TempDir(), "stepmesh-"+newID())
	p.notify = s.Notify
	if slices.ContainsFunc(s.Site.Services, func(spec services.Spec) bool { return spec.Stop != "" }) {
		// What a stop command is owed must be found again after a crash.
		p.dir, err = filepath.Abs(filepath.Join(servicesIn(s.Record.Dir), newID()))
		err = cmp.Or(err, record.PrepareFolder(s.Record.Dir))
	} else {
		defer os.RemoveAll(p.dir)
	}
	defer p.stop()
	err = cmp.Or(err, p.connect(ctx, s.Site))
	if err != nil {
		return err
	}
	if err := p.provide(ctx); err != nil {
		return err
	}
	return use(p.teams)
}

// catalog returns the teams as they are now. With errNoTeams it returns an empty catalog.
func (s Survey) catalog(ctx context.Context) (c *catalog.Catalog, err error) {
	err = s.look(ctx, &provider{all: true}, func(t *teams) (err error) {
		c, err = t.catalog()
		return err
	})
	return c, err
}

// Steps searches the catalog.
func (s Survey) Steps(ctx context.Context, query string) (*catalogv1.Listing, error) {
	c, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return c.List(query), nil
}

// Check finds what is wrong with the scenarios and the catalog.
func (s Survey) Check(ctx context.Context, chosen *selection.Selection) (*catalogv1.Findings, error) {
	c, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return check.Check(c, chosen), nil
}

// CheckCandidate finds what the build at an address would break, if it were published.
func (s Survey) CheckCandidate(ctx context.Context, chosen *selection.Selection, address string) (*catalogv1.Findings, error) {
	candidate, err := Describe(ctx, address)
	if err != nil {
		return nil, err
	}
	if s.Site.Consul != "" {
		// A service built from the same checkout would stand in for what is published, and hide every change.
		s.Site.Services = nil
	}
	c, err := s.catalog(ctx)
	if errors.Is(err, errNoTeams) {
		// A wrong address or a weak token looks just like an environment's first team.
		return nil, fmt.Errorf("%w. For an environment's first team, use 'stepmesh check --team %s'", err, address)
	}
	if err != nil {
		return nil, err
	}
	fixed := slices.Concat(s.Site.Addresses, s.Site.Overrides)
	if s.Site.Services != nil && slices.ContainsFunc(c.Team(candidate.GetTeam()).Instances, func(i registry.Instance) bool {
		return i.ManifestHash == candidate.Hash && !slices.Contains(fixed, i.Address)
	}) {
		return nil, fmt.Errorf("the configuration starts team %s with the candidate's own steps, so no change could be seen; "+
			"say where the published ones are with --consul, --server or --team", candidate.GetTeam())
	}
	return check.Candidate(c, chosen, check.Hidden{Selection: &selection.Selection{}}, candidate), nil
}

// Describe returns the manifest of the step service at an address.
func Describe(ctx context.Context, address string) (*registry.Manifest, error) {
	var pool link.Pool
	defer pool.Close()
	peer, err := pool.Peer(address)
	if err != nil {
		return nil, err
	}
	identity, err := peer.Describe(ctx)
	if err != nil {
		return nil, fmt.Errorf("no team answers at %s: %w", address, err)
	}
	return identity.Manifest, nil
}

// Owners says who owns and uses what.
func (s Survey) Owners(ctx context.Context, chosen *selection.Selection) (*catalogv1.Ownership, error) {
	c, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	store, closeStore, err := s.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer closeStore()
	if store == nil {
		return owners.Report(ctx, c, chosen, &selection.Selection{}, nil)
	}
	return owners.Report(ctx, c, chosen, &selection.Selection{}, store.History(s.Site.Environment, ""))
}

// Retire removes a team from Consul. If that would break a scenario, it only returns what.
func (s Survey) Retire(ctx context.Context, chosen *selection.Selection, team string) (*catalogv1.Findings, error) {
	if s.Site.Consul == "" {
		return nil, errors.New("only a team in Consul needs retiring; say where that is with --consul")
	}
	s.Site = Site{Environment: s.Site.Environment, Consul: s.Site.Consul}
	c, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	if c.Team(team).Manifests == nil {
		return nil, fmt.Errorf("environment %s has no team %q", s.Site.Environment, team)
	}
	if findings := check.Retirement(c, chosen, team); check.Failed(findings, false) {
		return findings, nil
	}
	return nil, consul.Retire(ctx, s.Site.Consul, s.Site.Environment, team)
}
