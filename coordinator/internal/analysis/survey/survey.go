// Package survey holds what the commands do that look at an environment and run nothing: steps, check, owners, retire and manifests.
// It may start the configuration's services for a moment. It uses the record if there is one, and makes none.
package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/owners"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/link"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// Survey looks at one environment.
type Survey struct {
	Site   environments.Site
	Record database.Location
	Notify environments.Notify
	// Touched gets what a selection has chosen by what it touches.
	Touched func(*apiv1.Touched)
}

// Visit opens the record, if there is one, for as long as it takes to look at the environment.
func (s Survey) Visit(ctx context.Context, look func(environments.Visit) error) error {
	visit := environments.Visit{Site: s.Site, Memory: environments.NoMemory{}, Data: s.Record.Dir, Notify: s.Notify}
	if !s.Record.Exists() {
		return look(visit)
	}
	record, err := store.Open(ctx, s.Record)
	if err != nil {
		return err
	}
	defer record.Close()
	visit.Memory = record.Manifests
	return look(visit)
}

func (s Survey) withAll(ctx context.Context, use func(*environments.Copy) error) error {
	return s.Visit(ctx, func(visit environments.Visit) error { return visit.WithAll(ctx, use) })
}

// Catalog returns the teams as they are now.
func (s Survey) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	var found *catalog.Catalog
	err := s.withAll(ctx, func(c *environments.Copy) (err error) {
		found, err = c.Catalog()
		return err
	})
	if err != nil {
		return nil, err
	}
	return found.WithClock(s.Site.Clock), nil
}

// Steps searches the catalog, and a selection's composite steps.
func (s Survey) Steps(ctx context.Context, own *selection.Selection, query string) (*catalogv1.Listing, error) {
	c, err := s.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return composites.List(c.WithProject(own.Composites), query), nil
}

// Check finds what is wrong with the scenarios and the catalog.
func (s Survey) Check(ctx context.Context, chosen *selection.Selection) (*catalogv1.Findings, error) {
	c, err := s.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err = s.touching(c, chosen)
	if err != nil {
		return nil, err
	}
	return check.Check(c, chosen, environments.CheckedData(ctx, s.Site.TestData, s.Site, s.loans)), nil
}

func (s Survey) loans(ctx context.Context, scope, set string) ([]queue.Loan, error) {
	if !s.Record.Exists() {
		return nil, nil
	}
	record, err := store.Open(ctx, s.Record)
	if err != nil {
		return nil, err
	}
	defer record.Close()
	return record.Loans.List(ctx, scope, set)
}

func (s Survey) touching(c *catalog.Catalog, chosen *selection.Selection) (*selection.Selection, error) {
	chosen, err := chosen.Touching(c)
	if err != nil {
		return nil, err
	}
	if touched := chosen.Touched(); touched != nil {
		s.Touched(touched)
	}
	return chosen, nil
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
	c, err := s.Catalog(ctx)
	if errors.Is(err, environments.ErrNoTeams) {
		// A wrong address or a weak token looks just like an environment's first team.
		return nil, fmt.Errorf("%w. For an environment's first team, use 'stepmesh check --team %s'", err, address)
	}
	if err != nil {
		return nil, err
	}
	fixed := slices.Concat(s.Site.Addresses, s.Site.Overrides)
	startedAsCandidate := func(i registry.Instance) bool {
		return i.ManifestHash == candidate.Hash && !slices.Contains(fixed, i.Address)
	}
	if s.Site.Services != nil && slices.ContainsFunc(c.Team(candidate.GetTeam()).Instances, startedAsCandidate) {
		return nil, fmt.Errorf("the configuration starts team %s with the candidate's own steps, so no change could be seen; "+
			"say where the published ones are with --consul, --server or --team", candidate.GetTeam())
	}
	chosen, err = s.touching(c, chosen)
	if err != nil {
		return nil, err
	}
	return check.Candidate(c, chosen, check.Stored{}, candidate), nil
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
	c, err := s.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err = s.touching(c, chosen)
	if err != nil {
		return nil, err
	}
	if !s.Record.Exists() {
		return owners.Report(ctx, c, chosen, check.Stored{}, nil)
	}
	record, err := store.Open(ctx, s.Record)
	if err != nil {
		return nil, err
	}
	defer record.Close()
	return owners.Report(ctx, c, chosen, check.Stored{}, record.History(s.Site.Environment, ""))
}

// Retire removes a team from Consul. If that would break a scenario, it only returns what.
func (s Survey) Retire(ctx context.Context, chosen *selection.Selection, team string) (*catalogv1.Findings, error) {
	if s.Site.Consul == "" {
		return nil, errors.New("only a team in Consul needs retiring; say where that is with --consul")
	}
	s.Site = environments.Site{Environment: s.Site.Environment, Consul: s.Site.Consul}
	c, err := s.Catalog(ctx)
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

// Manifests starts the services that have a file for their steps, and returns what belongs in each file.
func (s Survey) Manifests(ctx context.Context) (map[string]*stepv1.Manifest, error) {
	files := map[string]string{}
	s.Site.Services = slices.Clone(s.Site.Services)
	for i, spec := range s.Site.Services {
		s.Site.Services[i].Manifest = ""
		if spec.Manifest != "" {
			files[spec.Name] = spec.Manifest
		}
	}
	if len(files) == 0 {
		return nil, errors.New("no service of the configuration names a manifest file")
	}
	byFile := map[string]*stepv1.Manifest{}
	err := s.withAll(ctx, func(c *environments.Copy) error {
		for service, file := range files {
			if m := c.ManifestFile(service); m != nil {
				byFile[file] = m
			}
		}
		return nil
	})
	return byFile, err
}
