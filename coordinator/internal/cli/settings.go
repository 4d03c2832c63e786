package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/services"
)

// settings is the configuration file with a command's flags over it.
type settings struct {
	config.Settings
	flags *pflag.FlagSet
	// overrides copies each flag's value over the file's, if the flag was given.
	overrides []func()

	file       string
	consul     string
	teams      []string
	noServices bool
}

func newSettings(command *cobra.Command) *settings {
	s := &settings{Settings: config.Defaults(), flags: command.Flags()}
	s.flags.SortFlags = false
	s.flags.StringVar(&s.file, "config", "", "the configuration `file` (default "+config.FileName+", if it is there)")
	s.text(&s.Data, "data", "the `folder` of the record")
	return s
}

// setting ties a flag to a setting. declare gets a variable that holds the default.
func setting[V any](s *settings, field *V, name string, declare func(*V)) {
	value := *field
	declare(&value)
	s.overrides = append(s.overrides, func() {
		if s.flags.Changed(name) {
			*field = value
		}
	})
}

func (s *settings) text(field *config.Text, name, usage string) {
	setting(s, field, name, func(v *config.Text) { s.flags.StringVar((*string)(v), name, string(*v), usage) })
}

func (s *settings) number(field *config.Number, name, usage string) {
	setting(s, field, name, func(v *config.Number) { s.flags.IntVar((*int)(v), name, int(*v), usage) })
}

func (s *settings) duration(field *config.Duration, name, usage string) {
	setting(s, field, name, func(v *config.Duration) { s.flags.Var(v, name, usage) })
}

func (s *settings) addressFlags() {
	s.flags.StringVar(&s.consul, "consul", "", "the `address` of Consul (default $CONSUL_HTTP_ADDR)")
	s.flags.StringArrayVar(&s.teams, "team", nil, "a team at `HOST:PORT`, in place of its other instances (repeatable)")
}

func (s *settings) siteFlags() {
	s.text(&s.Env, "env", "the environment's `name`")
	s.addressFlags()
	var only []string
	s.flags.StringSliceVar(&only, "only-teams", nil, "know only the teams with these `names`, with commas between")
	s.overrides = append(s.overrides, func() {
		if s.flags.Changed("only-teams") {
			s.OnlyTeams = config.List{config.Text(strings.Join(only, ","))}
		}
	})
	s.flags.BoolVar(&s.noServices, "no-services", false, "start none of the configuration's services")
}

func (s *settings) timerFlags() {
	s.text(&s.NATS, "nats", "the `URL` of NATS (default: inside this process)")
	s.duration(&s.Sweep, "sweep", "how often to look for waits whose timers were lost; 0 for never")
}

func (s *settings) load() (err error) {
	if s.Settings, err = config.Load(s.file); err != nil {
		return err
	}
	for _, override := range s.overrides {
		override()
	}
	return s.Check()
}

func (s *settings) storage() app.Storage {
	return app.Storage{Data: string(s.Data), NATS: string(s.NATS), Sweep: time.Duration(s.Sweep)}
}

// site says where the teams are. The file's services stand in for a mesh, so they
// stay off when the command line or the environment points at a real one.
func (s *settings) site(notify app.Notify) (app.Site, error) {
	file, own := s.SiteOf(s.Env), s.Environments[string(s.Env)]
	site := app.Site{Environment: string(s.Env), Overrides: s.teams, Addresses: file.Teams.Strings()}
	site.OnlyTeams = strings.Fields(strings.ReplaceAll(strings.Join(s.OnlyTeams.Strings(), " "), ",", " "))
	if site.Consul = cmp.Or(string(own.Consul), os.Getenv("CONSUL_HTTP_ADDR"), string(file.Consul)); s.flags.Changed("consul") {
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
