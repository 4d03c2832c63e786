package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/read/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/services"
)

func (s *settings) onlyTeams() []string {
	return s.OnlyTeams.Split()
}

func (s *settings) site(notify app.Notify) (app.Site, error) { return s.siteOf(s.Env, notify) }

// siteOf says where an environment's teams are. The file's services stand in for a mesh, so they
// stay off when the command line or the environment points at a real one.
func (s *settings) siteOf(environment config.Text, notify app.Notify) (app.Site, error) {
	file, own := s.SiteOf(environment), s.Environments[string(environment)]
	site := app.Site{Environment: string(environment), Overrides: s.teams, Addresses: file.Teams.Strings(), OnlyTeams: s.onlyTeams(), Parameters: map[string]string{}}
	if site.Consul = cmp.Or(string(own.Consul), os.Getenv("CONSUL_HTTP_ADDR"), string(file.Consul)); own.Up != "" {
		site.Consul = string(own.Consul)
	}
	if s.flags.Changed("consul") && (environment == s.Env || own.Consul+own.Up == "") {
		site.Consul = s.consul
	}
	for name, p := range file.Params {
		if !p.Secret() {
			site.Parameters[name] = string(p.Value)
		}
	}
	named := own.Consul+own.Up != "" || own.Teams != nil
	elsewhere := site.Consul != "" && s.Consul == "" || named
	if elsewhere && (len(s.Services) > 0 || s.Up != "") && !s.noServices && !s.flags.Changed("consul") && !named {
		notify(`CONSUL_HTTP_ADDR is set, so the configuration's services are not started. To start them, pass --consul "".`)
	}
	if !s.noServices && (own.Up != "" || file.Up != "" && !elsewhere) {
		site.Services = []services.Spec{s.spec(services.Environment, config.Way{Command: file.Up, Stop: file.Down, StartTimeout: cmp.Or(file.UpTimeout, defaultUpTimeout)})}
	}
	if !s.noServices && !elsewhere {
		site.Services = append(site.Services, s.services()...)
	} else if s.flags.Changed("use") {
		return site, errors.New("--use chooses how a service starts, and this environment starts none")
	}
	return site, nil
}

// These leave time for a first build.
const (
	defaultStartTimeout = config.Duration(5 * time.Minute)
	defaultUpTimeout    = config.Duration(15 * time.Minute)
)

func (s *settings) services() (specs []services.Spec) {
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		service, way := s.Services[name], string(s.Use[name])
		spec := s.spec(name, service.Using(way))
		spec.Way, spec.Team, spec.Needs = way, service.Steps == nil || *service.Steps, append(spec.Needs, services.Environment)
		specs = append(specs, spec)
	}
	return specs
}

func (s *settings) spec(name string, way config.Way) services.Spec {
	spec := services.Spec{
		Name: name, Command: string(way.Command), Dir: absolute(s.Path(way.Dir)), Env: map[string]string{}, Needs: way.Needs.Strings(),
		Ready: string(way.Ready), Stop: string(way.Stop), Address: string(way.Address),
		StartTimeout: time.Duration(cmp.Or(way.StartTimeout, defaultStartTimeout)), Linger: time.Duration(s.Linger),
	}
	for variable, value := range way.Env {
		spec.Env[variable] = string(value)
	}
	if spec.Key = "service:" + text.Hash(fmt.Sprintf("%q %q %q %q", name, spec.Command, spec.Dir, spec.Env)); way.Manifest != "" {
		spec.Manifest = absolute(s.Path(way.Manifest))
	}
	return spec
}

// absolute leaves a path as it is if the working folder is gone.
func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}
