package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

// settings is the configuration file with a command's flags over it.
type settings struct {
	config.Settings
	flags *pflag.FlagSet
	// warn writes a line to standard error.
	warn func(...any)
	// overrides copies each flag's value over the file's, if the flag was given.
	overrides []func()

	file       string
	consul     string
	teams, use []string
	noServices bool
}

func bareSettings(command *cobra.Command) *settings {
	s := &settings{Settings: config.Defaults(), flags: command.Flags(), warn: command.PrintErrln}
	s.flags.SortFlags = false
	s.flags.StringVar(&s.file, "config", "", "the configuration `file` (default "+config.FileName+", if it is there)")
	return s
}

// newSettings is for a command that may open a record.
func newSettings(command *cobra.Command) *settings {
	s := bareSettings(command)
	s.text(&s.Data, "data", "the `folder` of the record")
	s.text(&s.Database, "database", "the `URL` of PostgreSQL, to keep the record there (default $STEPMESH_DATABASE)")
	return s
}

// newClientSettings is for a command that only calls a shared coordinator.
func newClientSettings(command *cobra.Command) *settings {
	s := bareSettings(command)
	s.serverFlags()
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

func (s *settings) truth(field *bool, name, usage string) {
	setting(s, field, name, func(v *bool) { s.flags.BoolVar(v, name, *v, usage) })
}

func (s *settings) duration(field *config.Duration, name, usage string) {
	setting(s, field, name, func(v *config.Duration) { s.flags.Var(v, name, usage) })
}

func (s *settings) consulFlag() {
	s.flags.StringVar(&s.consul, "consul", "", "the `address` of Consul (default $CONSUL_HTTP_ADDR)")
}

func (s *settings) addressFlags() {
	s.consulFlag()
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
	s.servicesFlag()
}

func (s *settings) mappingFlag() {
	var names []string
	s.flags.StringSliceVar(&names, "mapping", nil, "take each diagram under the mapping of this `name` (repeatable)")
	s.overrides = append(s.overrides, func() {
		if s.flags.Changed("mapping") {
			s.Mappings = config.List{config.Text(strings.Join(names, ","))}
		}
	})
}

func (s *settings) servicesFlag() {
	s.flags.BoolVar(&s.noServices, "no-services", false, "start none of the configuration's services")
	s.flags.StringArrayVar(&s.use, "use", nil, "start a service in another way, as `SERVICE=WAY` (repeatable)")
}

func (s *settings) timerFlags() {
	s.text(&s.NATS, "nats", "the `URL` of NATS (default $STEPMESH_NATS, or inside this process)")
	s.duration(&s.Sweep, "sweep", "how often to look for waits whose timers were lost; 0 for never")
	s.duration(&s.Lease, "lease", "on PostgreSQL: how long a silent process keeps its scenarios")
}

func (s *settings) load() (err error) {
	s.Settings, err = config.Load(s.file)
	if err != nil {
		return err
	}
	for variable, field := range map[string]*config.Text{
		"STEPMESH_SERVER": &s.Server, "STEPMESH_PROJECT": &s.Project, "STEPMESH_DATABASE": &s.Database, "STEPMESH_NATS": &s.NATS,
	} {
		*field = cmp.Or(config.Text(os.Getenv(variable)), *field)
	}
	for _, override := range s.overrides {
		override()
	}
	ways, err := pairs("use", s.use)
	if err != nil {
		return err
	}
	for name, way := range ways {
		if s.Use == nil {
			s.Use = map[string]config.Text{}
		}
		s.Use[name] = config.Text(way)
	}
	if err := s.Check(); err != nil {
		return err
	}
	if slip := s.EnvironmentSlip(); slip != "" && s.flags.Lookup("env") != nil {
		s.warn("Warning:", slip)
	}
	return s.CheckServices()
}

func (s *settings) siteOptions() environments.Options {
	w := environments.Options{Settings: s.Settings, Overrides: s.teams, NoServices: s.noServices, ChoosesWays: s.flags.Changed("use")}
	if s.flags.Changed("consul") {
		w.GivenConsul = &s.consul
	}
	return w
}

// recordName says where the record is, without a password.
func (s *settings) recordName() string {
	if s.Database != "" {
		return "the database"
	}
	return string(s.Data)
}
