// Package config reads stepmesh.yaml, and holds the settings that it shares with the command line.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/invisible"
	"github.com/stepmesh/stepmesh/internal/spelling"
	"github.com/stepmesh/stepmesh/registry"
)

// FileName is the configuration that is read from the working folder, if it is there.
const FileName = "stepmesh.yaml"

// Settings is the configuration file's contents. Each flag overrides the key of its name.
type Settings struct {
	Paths     List `yaml:"paths"`
	Tags      Text `yaml:"tags"`
	Mappings  List `yaml:"mappings"`
	Env       Text `yaml:"env"`
	OnlyTeams List `yaml:"only-teams"`

	// Site holds for every environment that does not say otherwise.
	Site         `yaml:",inline"`
	Environments map[string]Site    `yaml:"environments"`
	Services     map[string]Service `yaml:"services"`
	// Use chooses a way to start some of the services.
	Use map[string]Text `yaml:"use"`
	// Copies is the number of copies of the environment that a run has, and Keep how long they stay after a failure.
	Copies Number   `yaml:"copies"`
	Keep   Duration `yaml:"keep"`

	Parallel    Number   `yaml:"parallel"`
	Retry       Number   `yaml:"retry"`
	FailFast    bool     `yaml:"fail-fast"`
	Order       Text     `yaml:"order"`
	StepTimeout Duration `yaml:"step-timeout"`
	TeamWait    Duration `yaml:"team-wait"`
	MaxWait     Duration `yaml:"max-wait"`
	TraceQuiet  Duration `yaml:"trace-quiet"`
	TimeZone    Text     `yaml:"time-zone"`
	Format      List     `yaml:"format"`

	Notifications map[string]Target `yaml:"notifications"`

	Server  Text `yaml:"server"`
	Project Text `yaml:"project"`
	Serving `yaml:",inline"`

	Data       Text     `yaml:"data"`
	Database   Text     `yaml:"database"`
	OTLPListen Text     `yaml:"otlp-listen"`
	Lease      Duration `yaml:"lease"`
	NATS       Text     `yaml:"nats"`
	Sweep      Duration `yaml:"sweep"`
	Linger     Duration `yaml:"linger"`

	// Dir is the folder that relative paths in the file start from.
	Dir string `yaml:"-"`
	// EnvNamed says that Env is not just the default.
	EnvNamed bool `yaml:"-"`
}

// Serving is the settings that only a shared coordinator reads.
type Serving struct {
	Listen      Text     `yaml:"listen"`
	URL         Text     `yaml:"url"`
	TLSCert     Text     `yaml:"tls-cert"`
	TLSKey      Text     `yaml:"tls-key"`
	BehindProxy bool     `yaml:"behind-proxy"`
	Drain       Duration `yaml:"drain"`
	Retention   Duration `yaml:"retention"`
	MaxParallel Number   `yaml:"max-parallel"`
	// FirstProject is made from Paths and Tags, for the first administrator.
	FirstProject Text `yaml:"first-project"`
	OIDC         OIDC `yaml:"oidc"`
}

// OIDC is a provider of OpenID Connect.
type OIDC struct {
	// Name is what its button says.
	Name         Text      `yaml:"name"`
	Issuer       Text      `yaml:"issuer"`
	ClientID     Text      `yaml:"client-id"`
	ClientSecret Parameter `yaml:"client-secret"`
	// Domains holds those of the e-mail addresses that need no invitation.
	Domains List `yaml:"domains"`
}

// Site says where an environment's teams are, and gives its parameters.
type Site struct {
	Consul Text                 `yaml:"consul"`
	Teams  List                 `yaml:"teams"`
	Params map[string]Parameter `yaml:"params"`
	Links  map[string]Link      `yaml:"links"`
	// TestData holds the sets of rows that scenarios borrow.
	TestData map[string]DataSet `yaml:"test-data"`
	// Calendar is read through [Settings.Clock].
	Calendar *Calendar `yaml:"calendar"`
	// Projects, unless it is nil, holds the only ones that a shared coordinator lets run here.
	Projects List `yaml:"projects"`
	Provider `yaml:",inline"`
}

// NoLimit is the value of max-wait when nobody has set it.
const NoLimit = Duration(-1)

// TraceQuiet is the default of trace-quiet: a little more than OpenTelemetry's exporters hold a span.
const TraceQuiet = 6 * time.Second

// Defaults returns the settings that hold with no file and no flag.
func Defaults() Settings {
	return Settings{
		Env: registry.DefaultEnvironment, Parallel: 1, Copies: 1, Order: "defined", Data: ".stepmesh", Dir: ".",
		StepTimeout: Duration(time.Minute), TeamWait: Duration(30 * time.Second), MaxWait: NoLimit, TraceQuiet: Duration(TraceQuiet),
		Sweep: Duration(10 * time.Second), Linger: Duration(time.Hour), Lease: Duration(10 * time.Second),
		Serving: Serving{Listen: "127.0.0.1:8720", Drain: Duration(20 * time.Second), MaxParallel: 1000},
	}
}

// Load reads a configuration file over the defaults. With no path it reads
// stepmesh.yaml, which need not exist.
func Load(path string) (Settings, error) {
	s := Defaults()
	source, err := text.ReadFile(cmp.Or(path, FileName))
	if path == "" && errors.Is(err, os.ErrNotExist) {
		if _, err := os.Stat("stepmesh.yml"); err == nil {
			return s, fmt.Errorf("stepmesh.yml is not read; rename it to %s", FileName)
		}
		return s, nil
	}
	if err != nil {
		return s, err
	}
	path = cmp.Or(path, FileName)
	s.Env = ""
	if err := decode(path, source, &s); err != nil {
		return s, invisible.ExplainYAML(err, path, text.Lines(source))
	}
	s.EnvNamed = s.Env != ""
	s.Env = cmp.Or(s.Env, registry.DefaultEnvironment)
	// A file such as /dev/null or /dev/stdin has no folder in which a record would last.
	if dir := filepath.Dir(path); !slices.Contains([]string{"/dev", "/dev/fd", "/proc/self/fd"}, dir) {
		s.Dir = dir
	}
	for _, path := range []*Text{&s.Data, &s.TLSCert, &s.TLSKey} {
		if *path != "" {
			*path = Text(s.Path(*path))
		}
	}
	if err := errors.Join(s.checkNames(), s.checkCalendars(), s.placeTestData()); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Path returns a path in the file as seen from the working folder.
func (s *Settings) Path(path Text) string {
	if filepath.IsAbs(string(path)) {
		return string(path)
	}
	return filepath.Join(s.Dir, string(path))
}

// DefaultPaths returns what a command reads if it names nothing.
func (s *Settings) DefaultPaths() (paths []string) {
	if s.Paths == nil {
		return []string{s.Path("features")}
	}
	for _, path := range s.Paths {
		paths = append(paths, s.Path(path))
	}
	return paths
}

func (s *Settings) checkNames() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(s.Environments)) {
		errs = append(errs, registry.CheckName("an environment", name))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Notifications)) {
		if err := s.Notifications[name].check(); err != nil {
			errs = append(errs, fmt.Errorf("notification %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

// Limits on the settings.
const (
	MaxParallel = 10_000
	MaxRetry    = 100
	MaxCopies   = 64
)

// Check reports settings that are out of range.
func (s *Settings) Check() error {
	switch {
	case s.Parallel < 1 || s.Parallel > MaxParallel:
		return fmt.Errorf("parallel is %d; it must be from 1 to %d", s.Parallel, MaxParallel)
	case s.Retry < 0 || s.Retry > MaxRetry:
		return fmt.Errorf("retry is %d; it must be from 0 to %d", s.Retry, MaxRetry)
	case s.Copies < 1 || s.Copies > MaxCopies:
		return fmt.Errorf("a run has 1 to %d copies of its environment, not %d", MaxCopies, s.Copies)
	case s.TraceQuiet < Duration(100*time.Millisecond) || s.TraceQuiet > Duration(10*time.Minute):
		return errors.New("trace-quiet is from 100ms to 10 minutes")
	case s.Lease < Duration(time.Second):
		return errors.New("lease must be at least 1s")
	case s.Retention != 0 && s.Retention < Duration(time.Hour):
		return errors.New("retention must be at least 1h, or 0 to keep every run")
	}
	return registry.CheckName("an environment", string(s.Env))
}

// EnvironmentSlip warns of an environment that the file does not list, if it lists one of nearly that name. It is empty otherwise.
func (s *Settings) EnvironmentSlip() string {
	name := string(s.Env)
	if _, listed := s.Environments[name]; listed || name == registry.DefaultEnvironment {
		return ""
	}
	for _, listed := range slices.Sorted(maps.Keys(s.Environments)) {
		if spelling.Slip(name, listed) || strings.HasPrefix(listed, name) || strings.HasPrefix(name, listed) {
			return fmt.Sprintf("the configuration has no environment %s, so it gets the general settings and calendar. Did you mean %s?", name, listed)
		}
	}
	return ""
}

// SiteOf returns an environment's own settings over the general ones.
func (s *Settings) SiteOf(environment Text) Site {
	own := s.Environments[string(environment)]
	site := s.Site
	if own.Consul != "" || own.Teams != nil {
		site.Consul = cmp.Or(own.Consul, site.Consul)
		site.Teams = own.Teams
	}
	if own.Up != "" {
		site.Consul = own.Consul
		site.Teams = own.Teams
		site.Provider = own.Provider
	} else if own.Consul != "" || own.Teams != nil {
		site.Provider = Provider{}
	}
	if own.Projects != nil {
		site.Projects = own.Projects
	}
	if own.Links != nil {
		site.Links = own.Links
	}
	site.Calendar = own.Calendar.over(site.Calendar)
	site.Params = map[string]Parameter{}
	maps.Copy(site.Params, s.Params)
	maps.Copy(site.Params, own.Params)
	site.TestData = map[string]DataSet{}
	maps.Copy(site.TestData, s.TestData)
	maps.Copy(site.TestData, own.TestData)
	return site
}
