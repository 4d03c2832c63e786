package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/services"
)

func (s *settings) onlyTeams() []string {
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(strings.Join(s.OnlyTeams.Strings(), " "), ",", " ")))
}

func (s *settings) site(notify app.Notify) (app.Site, error) { return s.siteOf(s.Env, notify) }

// siteOf says where an environment's teams are. The file's services stand in for a mesh, so they
// stay off when the command line or the environment points at a real one.
func (s *settings) siteOf(environment config.Text, notify app.Notify) (app.Site, error) {
	file, own := s.SiteOf(environment), s.Environments[string(environment)]
	site := app.Site{Environment: string(environment), Overrides: s.teams, Addresses: file.Teams.Strings(), OnlyTeams: s.onlyTeams()}
	if site.Consul = cmp.Or(string(own.Consul), os.Getenv("CONSUL_HTTP_ADDR"), string(file.Consul)); s.flags.Changed("consul") && (environment == s.Env || own.Consul == "") {
		site.Consul = s.consul
	}
	elsewhere := site.Consul != "" && s.Consul == "" || own.Consul != "" || own.Teams != nil
	if elsewhere && len(s.Services) > 0 && !s.noServices && !s.flags.Changed("consul") && own.Consul == "" && own.Teams == nil {
		notify(`CONSUL_HTTP_ADDR is set, so the configuration's services are not started. To start them, pass --consul "".`)
	}
	if elsewhere || s.noServices {
		return site, nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		spec, err := s.service(name)
		if err != nil {
			return site, err
		}
		site.Services = append(site.Services, spec)
	}
	return site, nil
}

// defaultStartTimeout leaves time for a first build.
const defaultStartTimeout = 5 * time.Minute

func (s *settings) service(name string) (services.Spec, error) {
	service := s.Services[name]
	dir, err := filepath.Abs(s.Path(service.Dir))
	spec := services.Spec{
		Name: name, Command: string(service.Command), Dir: dir, Env: map[string]string{},
		StartTimeout: cmp.Or(time.Duration(service.StartTimeout), defaultStartTimeout), Linger: time.Duration(s.Linger),
	}
	for variable, value := range service.Env {
		spec.Env[variable] = string(value)
	}
	return spec, err
}
