package environments

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
)

// MaxOnlyTeams bounds the teams that a request may limit itself to.
const MaxOnlyTeams = 1000

// Rules is what the operator's configuration says about its environments. To all its methods, no name means the default one.
type Rules struct {
	settings config.Settings
	testData map[string]dataset.Source
}

// NewRules reads the rules from the configuration.
func NewRules(settings config.Settings) *Rules {
	r := &Rules{settings: settings, testData: map[string]dataset.Source{}}
	for _, name := range r.Names() {
		r.testData[name] = newTestData(name, settings.SiteOf(config.Text(name)))
	}
	return r
}

// Name returns that of the default environment if it is given none.
func (r *Rules) Name(name string) string { return cmp.Or(name, string(r.settings.Env)) }

// Names returns those of all the environments, in order.
func (r *Rules) Names() []string {
	names := append(slices.Collect(maps.Keys(r.settings.Environments)), string(r.settings.Env))
	slices.Sort(names)
	return slices.Compact(names)
}

// ReservedFor returns the projects that an environment is for, or nil if it is for all.
func (r *Rules) ReservedFor(environment string) config.List {
	return r.settings.SiteOf(config.Text(r.Name(environment))).Projects
}

// CheckUse refuses an environment that does not exist, or is reserved for other projects.
func (r *Rules) CheckUse(project, environment string) error {
	if !slices.Contains(r.Names(), r.Name(environment)) {
		return r.unknown(environment)
	}
	projects := r.ReservedFor(environment)
	if projects != nil && !slices.Contains(projects, config.Text(project)) {
		return errorOf(ErrReserved, "environment %s is reserved, and not for project %s; ask the operator", r.Name(environment), project)
	}
	return nil
}

// IsSecret says whether the configuration marks a parameter of an environment as secret.
func (r *Rules) IsSecret(environment, parameter string) bool {
	return r.settings.SiteOf(config.Text(r.Name(environment))).Params[parameter].Secret()
}

// Links returns the templates of the links from a failure to an environment's logs and dashboards.
func (r *Rules) Links(environment string) map[string]config.Link {
	return r.settings.SiteOf(config.Text(r.Name(environment))).Links
}

// TestData returns an environment's sets. One that the configuration does not name has the general ones.
func (r *Rules) TestData(environment string) dataset.Source {
	if source := r.testData[r.Name(environment)]; source != nil {
		return source
	}
	return newTestData(environment, r.settings.Site)
}

// TestDataFor returns them as a project may see them: if it may not use the environment, each set is that refusal.
func (r *Rules) TestDataFor(project, environment string) dataset.Source {
	if project == "" && r.ReservedFor(environment) != nil {
		return withheld{errorOf(ErrReserved, "environment %s is reserved, so only its projects see its test data; name one with --project", r.Name(environment))}
	}
	if err := r.CheckUse(project, environment); err != nil {
		return withheld{err}
	}
	return r.TestData(environment)
}

type withheld struct{ why error }

func (w withheld) Set(string) (*dataset.Set, error) { return nil, w.why }
func (withheld) Names() []string                    { return nil }

// Clock returns what the waits in an environment go by.
func (r *Rules) Clock(environment string) wait.Clock {
	return r.settings.Clock(config.Text(r.Name(environment)))
}

func (r *Rules) unknown(environment string) error {
	return errorOf(ErrUnknown, "this coordinator has no environment %.80q; it has %s", environment, strings.Join(r.Names(), ", "))
}
