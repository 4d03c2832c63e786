package environments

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

// Options is the configuration, with what a command line says about where the teams are.
type Options struct {
	config.Settings
	// Overrides holds the addresses of teams that take the place of all their other instances.
	Overrides []string
	// GivenConsul is nil unless the command line names one, or none.
	GivenConsul *string
	// ChoosesWays says that the command line says how a service starts.
	NoServices, ChoosesWays bool
}

// Site says where the teams of the chosen environment are.
func (o Options) Site(notify Notify) (Site, error) { return o.site(o.Env, notify) }

// Sites does that for every environment of a shared coordinator.
func (o Options) Sites(notify Notify) ([]Site, error) {
	var sites []Site
	for _, name := range NewRules(o.Settings).Names() {
		site, err := o.site(config.Text(name), notify)
		if err != nil {
			return nil, err
		}
		if site.Services != nil && o.Database != "" {
			return nil, errors.New("coordinators on PostgreSQL cannot share the configuration's services or up commands, which would run on one machine; give --consul, or --no-services")
		}
		site.OnlyTeams = nil
		sites = append(sites, site)
	}
	return sites, nil
}

// site leaves the file's services off when the command line or the environment points at a real mesh, which they stand in for.
func (o Options) site(environment config.Text, notify Notify) (Site, error) {
	file := o.SiteOf(environment)
	own := o.Environments[string(environment)]
	site := Site{
		Environment: string(environment),
		Overrides:   o.Overrides,
		Addresses:   file.Teams.Strings(),
		Consul:      o.consul(environment),
		OnlyTeams:   o.OnlyTeams.Split(),
		Parameters:  map[string]string{},
		Secrets:     o.secrets(),
		Clock:       o.Clock(environment),
		TestData:    newTestData(string(environment), file),
		dataFiles:   dataFilesOf(file),
	}
	for name, p := range file.Params {
		if !p.Secret() {
			site.Parameters[name] = string(p.Value)
		}
	}
	hasOwnTeams := own.Consul+own.Up != "" || own.Teams != nil
	elsewhere := site.Consul != "" && o.Consul == "" || hasOwnTeams
	hasServices := len(o.Services) > 0 || o.Up != ""
	if elsewhere && hasServices && !o.NoServices && o.GivenConsul == nil && !hasOwnTeams {
		notify(`CONSUL_HTTP_ADDR is set, so the configuration's services are not started. To start them, pass --consul "".`)
	}
	if !o.NoServices && (own.Up != "" || file.Up != "" && !elsewhere) {
		up := config.Way{Command: file.Up, Stop: file.Down, StartTimeout: cmp.Or(file.UpTimeout, defaultUpTimeout)}
		site.Services = []services.Spec{o.spec(services.Environment, up)}
	}
	if !o.NoServices && !elsewhere {
		site.Services = append(site.Services, o.services()...)
	} else if o.ChoosesWays {
		return site, errors.New("--use chooses how a service starts, and this environment starts none")
	}
	return site, nil
}

// consul goes by the command line, then the environment's own settings, then the variable, then the file.
// The command line does not reach another environment that has teams of its own.
func (o Options) consul(environment config.Text) string {
	own := o.Environments[string(environment)]
	hasOwn := own.Consul+own.Up != ""
	if o.GivenConsul != nil && (environment == o.Env || !hasOwn) {
		return *o.GivenConsul
	}
	if hasOwn {
		return string(own.Consul)
	}
	return cmp.Or(os.Getenv("CONSUL_HTTP_ADDR"), string(o.SiteOf(environment).Consul))
}

// secrets returns those of every environment, as a service can read them all. It leaves out the ones that cannot be read.
func (o Options) secrets() []string {
	parameters := slices.Collect(maps.Values(o.Params))
	for _, environment := range o.Environments {
		parameters = slices.AppendSeq(parameters, maps.Values(environment.Params))
	}
	var values []string
	for _, p := range parameters {
		resolved, err := o.Resolve(p)
		if err != nil || !resolved.GetSecret() {
			continue
		}
		values = append(values, resolved.GetValue())
	}
	return values
}

// These leave time for a first build.
const (
	defaultStartTimeout = config.Duration(5 * time.Minute)
	defaultUpTimeout    = config.Duration(15 * time.Minute)
)

func (o Options) services() []services.Spec {
	var specs []services.Spec
	for _, name := range slices.Sorted(maps.Keys(o.Services)) {
		service := o.Services[name]
		way := string(o.Use[name])
		spec := o.spec(name, service.Using(way))
		spec.Way = way
		spec.Team = service.Steps == nil || *service.Steps
		spec.Needs = append(spec.Needs, services.Environment)
		specs = append(specs, spec)
	}
	return specs
}

func (o Options) spec(name string, way config.Way) services.Spec {
	spec := services.Spec{
		Name: name, Command: string(way.Command), Dir: absolute(o.Path(way.Dir)), Needs: way.Needs.Strings(), Ports: way.Ports.Strings(),
		Ready: string(way.Ready), Stop: string(way.Stop), Address: string(way.Address),
		StartTimeout: time.Duration(cmp.Or(way.StartTimeout, defaultStartTimeout)), Linger: time.Duration(o.Linger),
	}
	env := map[string]string{}
	for variable, value := range way.Env {
		env[variable] = string(value)
	}
	spec = spec.WithEnv(env)
	spec.Key = "service:" + text.Hash(fmt.Sprintf("%q %q %q %q", name, spec.Command, spec.Dir, spec.Env))
	if way.Manifest != "" {
		spec.Manifest = absolute(o.Path(way.Manifest))
	}
	return spec
}

// absolute leaves a path as it is if the working folder is gone.
func absolute(path string) string {
	whole, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return whole
}
