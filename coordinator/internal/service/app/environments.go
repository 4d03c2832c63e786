package app

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// environment is one that the operator has named. It is connected on first use, and stays so.
type environment struct {
	site Site
	// warm is nil unless each run gets a copy of its own. There are no shared teams then.
	warm *warmPool

	mu    sync.Mutex
	teams *teams
	// limited holds the meshes of the runs that have only some teams.
	limited map[string]*dispatch.Mesh
}

const maxLimitedMeshes = 100

func (s *Server) environmentName(name string) string { return cmp.Or(name, string(s.config.Env)) }

func (s *Server) environment(name string) (*environment, error) {
	if e := s.environments[s.environmentName(name)]; e != nil {
		return e, nil
	}
	return nil, invalid("this coordinator has no environment %.80q; it has %s", name, strings.Join(slices.Sorted(maps.Keys(s.environments)), ", "))
}

func (s *Server) reservation(environment string) config.List {
	return s.config.SiteOf(config.Text(s.environmentName(environment))).Projects
}

func (s *Server) checkReservation(project, environment string) error {
	if _, err := s.environment(environment); err != nil {
		return err
	}
	if chosen := s.reservation(environment); chosen != nil && !slices.Contains(chosen, config.Text(project)) {
		return refuse(connect.CodePermissionDenied, "environment %s is reserved, and not for project %s; ask the operator", s.environmentName(environment), project)
	}
	return nil
}

func (s *Server) isSecret(environment, parameter string) bool {
	return s.config.SiteOf(config.Text(s.environmentName(environment))).Params[parameter].Secret()
}

// mesh returns an environment's teams, or only some of them.
func (s *Server) mesh(name string, only []string) (*teams, *dispatch.Mesh, error) {
	e, err := s.environment(name)
	if err != nil {
		return nil, nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.warm != nil {
		return nil, nil, refuse(connect.CodeFailedPrecondition, "environment %s now has a copy for each run", e.site.Environment)
	}
	if e.teams == nil {
		t := &teams{store: s.store}
		err = t.connect(s.ctx, e.site)
		if err == nil {
			err = s.startShared(t)
		}
		if err != nil {
			t.close()
			return nil, nil, outOfReach(e.site.Environment, err)
		}
		e.teams = t
	}
	key := strings.Join(only, " ")
	if only == nil {
		return e.teams, e.teams.mesh, nil
	}
	if e.limited[key] == nil {
		if e.limited == nil || len(e.limited) >= maxLimitedMeshes {
			e.limited = map[string]*dispatch.Mesh{}
		}
		e.limited[key] = e.teams.mesh.Only(only)
	}
	return e.teams, e.limited[key], nil
}

func sharedName(environment string) string { return "serve-" + environment }

// startShared starts the services that all runs share. Those that have outlived an earlier coordinator stay, if the configuration is the same.
func (s *Server) startShared(t *teams) (err error) {
	dir := filepath.Join(servicesIn(s.dir), sharedName(t.site.Environment))
	if t.site.Services == nil {
		return nil
	}
	t.services, err = services.Hold(s.ctx, dir)
	if err != nil {
		return err
	}
	keys := func(specs []services.Spec) (all []string) {
		for _, spec := range specs {
			all = append(all, spec.Key)
		}
		return all
	}
	if slices.Equal(keys(t.services.Specs()), keys(t.site.Services)) {
		if err := t.services.Start(s.ctx); err != nil {
			return err
		}
		return t.reachServices(s.ctx)
	}
	if err := t.services.Stop(); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	t.services = nil
	return (&provider{teams: t, all: true, dir: dir, notify: logged}).provide(s.ctx)
}

// outOfReach keeps all but the first line for the log, as the error may have a service's log in it.
func outOfReach(environment string, err error) error {
	slog.Warn("cannot reach the teams", "environment", environment, "error", err)
	first, _, _ := strings.Cut(err.Error(), "\n")
	return refuse(connect.CodeFailedPrecondition, "environment %s is out of reach: %s", environment, strings.Split(first, ". Its ")[0])
}

// catalog fails if there is no team at all. It asks the teams at fixed addresses first, which tell of no change by themselves.
func (s *Server) catalog(ctx context.Context, environment string, only []string) (*catalog.Catalog, error) {
	if len(only) > maxOnlyTeams {
		return nil, invalid("only-teams may name %d teams", maxOnlyTeams)
	}
	if e := s.environments[s.environmentName(environment)]; e != nil && e.warm != nil {
		return e.warm.catalog(only)
	}
	t, mesh, err := s.mesh(environment, only)
	if err != nil {
		return nil, err
	}
	t.poll(ctx)
	return t.check(mesh.Catalog(), only)
}

// connected returns the teams of the environments that are in use.
func (s *Server) connected() (all []*teams) {
	for _, e := range s.environments {
		e.mu.Lock()
		if e.teams != nil {
			all = append(all, e.teams)
		}
		e.mu.Unlock()
	}
	return all
}

// tendTeams notices instances that have come back or gone for good.
func (s *Server) tendTeams(ctx context.Context) error {
	for _, t := range s.connected() {
		t.poll(ctx)
		t.pool.Trim(func(address string) bool {
			return slices.ContainsFunc(t.mesh.Catalog().Teams(), func(team registry.Team) bool {
				return slices.ContainsFunc(team.Instances, func(i registry.Instance) bool { return i.Address == address })
			})
		})
	}
	return nil
}

// ListEnvironments lists those that the operator has named.
func (s *Server) ListEnvironments(ctx context.Context, r *apiv1.ListEnvironmentsRequest) (*apiv1.ListEnvironmentsResponse, error) {
	if err := s.allowIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	var all []*apiv1.Environment
	for _, name := range slices.Sorted(maps.Keys(s.environments)) {
		if r.GetProject() == "" || s.checkReservation(r.GetProject(), name) == nil {
			all = append(all, &apiv1.Environment{Name: name, Default: name == s.environmentName(""), Reserved: s.reservation(name) != nil})
		}
	}
	environments, next, err := pageOf(r, all)
	return &apiv1.ListEnvironmentsResponse{Environments: environments, NextPageToken: next}, err
}

// allowIfNamed is for operations that anybody may do who is signed in, and that may be about a project.
func (s *Server) allowIfNamed(ctx context.Context, project string) error {
	_, err := signedIn(ctx)
	if err == nil && project != "" {
		_, err = s.allow(ctx, project, viewer)
	}
	return err
}
