package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// Wiring is the configuration, with what a command line says about where the teams are.
type Wiring struct {
	config.Settings
	// Overrides holds the addresses of teams that take the place of all their other instances.
	Overrides []string
	// GivenConsul is nil unless the command line names one, or none.
	GivenConsul *string
	// ChoosesWays says that the command line says how a service starts.
	NoServices, ChoosesWays bool
}

// Site says where the teams of the chosen environment are.
func (w Wiring) Site(notify Notify) (Site, error) { return w.site(w.Env, notify) }

// Sites does that for every environment of a shared coordinator.
func (w Wiring) Sites(notify Notify) ([]Site, error) {
	var sites []Site
	names := append(slices.Collect(maps.Keys(w.Environments)), string(w.Env))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		site, err := w.site(config.Text(name), notify)
		if err == nil && site.Services != nil && w.Database != "" {
			err = errors.New("coordinators on PostgreSQL cannot share the configuration's services or up commands, which would run on one machine; give --consul, or --no-services")
		}
		if err != nil {
			return nil, err
		}
		site.OnlyTeams = nil
		sites = append(sites, site)
	}
	return sites, nil
}

// site leaves the file's services off when the command line or the environment points at a real mesh, which they stand in for.
func (w Wiring) site(environment config.Text, notify Notify) (Site, error) {
	file := w.SiteOf(environment)
	own := w.Environments[string(environment)]
	site := Site{Environment: string(environment), Overrides: w.Overrides, Addresses: file.Teams.Strings(), OnlyTeams: w.OnlyTeams.Split(), Parameters: map[string]string{}}
	site.Consul = cmp.Or(string(own.Consul), os.Getenv("CONSUL_HTTP_ADDR"), string(file.Consul))
	if own.Up != "" {
		site.Consul = string(own.Consul)
	}
	if w.GivenConsul != nil && (environment == w.Env || own.Consul+own.Up == "") {
		site.Consul = *w.GivenConsul
	}
	for name, p := range file.Params {
		if !p.Secret() {
			site.Parameters[name] = string(p.Value)
		}
	}
	site.Secrets = w.secrets()
	named := own.Consul+own.Up != "" || own.Teams != nil
	elsewhere := site.Consul != "" && w.Consul == "" || named
	if elsewhere && (len(w.Services) > 0 || w.Up != "") && !w.NoServices && w.GivenConsul == nil && !named {
		notify(`CONSUL_HTTP_ADDR is set, so the configuration's services are not started. To start them, pass --consul "".`)
	}
	if !w.NoServices && (own.Up != "" || file.Up != "" && !elsewhere) {
		site.Services = []services.Spec{w.spec(services.Environment, config.Way{Command: file.Up, Stop: file.Down, StartTimeout: cmp.Or(file.UpTimeout, defaultUpTimeout)})}
	}
	if !w.NoServices && !elsewhere {
		site.Services = append(site.Services, w.services()...)
	} else if w.ChoosesWays {
		return site, errors.New("--use chooses how a service starts, and this environment starts none")
	}
	return site, nil
}

// secrets returns those of every environment, as a service can read them all. It leaves out the ones that cannot be read.
func (w Wiring) secrets() (values []string) {
	parameters := slices.Collect(maps.Values(w.Params))
	for _, environment := range w.Environments {
		parameters = slices.AppendSeq(parameters, maps.Values(environment.Params))
	}
	for _, p := range parameters {
		resolved, err := w.Resolve(p)
		if err == nil && resolved.GetSecret() {
			values = append(values, resolved.GetValue())
		}
	}
	return values
}

// These leave time for a first build.
const (
	defaultStartTimeout = config.Duration(5 * time.Minute)
	defaultUpTimeout    = config.Duration(15 * time.Minute)
)

func (w Wiring) services() (specs []services.Spec) {
	for _, name := range slices.Sorted(maps.Keys(w.Services)) {
		service := w.Services[name]
		way := string(w.Use[name])
		spec := w.spec(name, service.Using(way))
		spec.Way = way
		spec.Team = service.Steps == nil || *service.Steps
		spec.Needs = append(spec.Needs, services.Environment)
		specs = append(specs, spec)
	}
	return specs
}

func (w Wiring) spec(name string, way config.Way) services.Spec {
	spec := services.Spec{
		Name: name, Command: string(way.Command), Dir: absolute(w.Path(way.Dir)), Env: map[string]string{}, Needs: way.Needs.Strings(),
		Ready: string(way.Ready), Stop: string(way.Stop), Address: string(way.Address),
		StartTimeout: time.Duration(cmp.Or(way.StartTimeout, defaultStartTimeout)), Linger: time.Duration(w.Linger),
	}
	for variable, value := range way.Env {
		spec.Env[variable] = string(value)
	}
	spec.Key = "service:" + text.Hash(fmt.Sprintf("%q %q %q %q", name, spec.Command, spec.Dir, spec.Env))
	if way.Manifest != "" {
		spec.Manifest = absolute(w.Path(way.Manifest))
	}
	return spec
}

// absolute leaves a path as it is if the working folder is gone.
func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}
