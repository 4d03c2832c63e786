// Package godogsteps serves existing godog steps, unchanged, as a Stepmesh team.
//
//	team := stepsdk.NewTeam("inventory")
//	godogsteps.Mount(team, InitializeScenario)
//	stepsdk.Main(team)
//
// godog itself runs each step, so arguments, hooks, context values and nested steps
// work as they always have. A scenario's state lives in the team's process. If that
// is restarted while the scenario waits, the scenario ends as "state lost".
package godogsteps

import (
	"context"
	"fmt"
	"slices"

	"github.com/cucumber/godog"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// T returns the running step or hook, from the context that godog gave it: the way
// to the session, the run's parameters and the traced HTTP client. Under godog alone it returns nil.
func T(ctx context.Context) *stepsdk.T { return (*stepsdk.T)(execution.From(ctx)) }

// Option sets something about [Mount].
type Option struct{ apply func(*mount) }

// Suite adds a suite's initializer. Its BeforeSuite hooks run before the process's
// first scenario, and its AfterSuite hooks when the team is no longer served.
func Suite(initialize func(*godog.TestSuiteContext)) Option {
	return Option{func(m *mount) { m.initializeSuite = initialize }}
}

// With gives options, such as [stepsdk.Repeatable], to the steps that have this regular expression.
func With(regex string, options ...stepsdk.Option) Option {
	return Option{func(m *mount) { m.options[regex] = append(m.options[regex], options...) }}
}

// Shared marks the steps that a library's initializer registers as [stepsdk.Shared]. The initializer
// given to [Mount] must call it, or be it. It is called once more at start-up, to list those steps.
func Shared(library func(*godog.ScenarioContext)) Option {
	return Option{func(m *mount) { m.libraries = append(m.libraries, library) }}
}

// Mount gives a team the steps and hooks that initialize registers. As under godog,
// initialize is called for each scenario. It is also called once now, to list the steps.
func Mount(team *stepsdk.Team, initialize func(*godog.ScenarioContext), options ...Option) {
	m := &mount{initialize: initialize, options: map[string][]stepsdk.Option{}, scenarios: map[string]*scenario{}}
	for _, option := range options {
		option.apply(m)
	}
	definitions := (*glue.Team)(team)
	here := execution.Caller()
	steps, err := m.list()
	if err != nil {
		definitions.Reject(here, err)
		return
	}
	for _, library := range m.libraries {
		if err := m.share(library); err != nil {
			definitions.Reject(here, fmt.Errorf("godogsteps.Shared: %w", err))
		}
	}
	suite, err := ownSuite(m.ownOptions)
	if err != nil {
		definitions.Reject(here, fmt.Errorf("godogsteps.OwnSuite: %w", err))
	}
	definitions.Manifest().OwnSuite = suite
	definitions.Manifest().Runner = "godog"
	definitions.Keep(m)
	definitions.AddHook(&stepv1.Hook{Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, Name: "godog", Location: here}, "godog", m.begin)
	definitions.AddHook(&stepv1.Hook{Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, Name: "godog", Location: here}, "godog", m.end)
	for _, step := range steps {
		m.add(definitions, step)
	}
	for regex := range m.options {
		if !slices.ContainsFunc(steps, func(step definition) bool { return step.regex == regex }) {
			definitions.Reject(here, fmt.Errorf("godogsteps.With names `%s`, and no step has that regular expression", regex))
		}
	}
}

// share marks those of the listed steps that a library registers.
func (m *mount) share(library func(*godog.ScenarioContext)) error {
	steps, err := (&mount{initialize: library}).list()
	if err != nil {
		return err
	}
	for _, step := range steps {
		if !slices.ContainsFunc(m.listed, step.isSame) {
			return fmt.Errorf("the library has `%s`, and the team does not; call the library from the mounted initializer", step.regex)
		}
	}
	m.fromLibraries = append(m.fromLibraries, steps...)
	return nil
}

func (m *mount) add(team *glue.Team, step definition) {
	p := step.pattern(m.initializer())
	p.Shared = slices.ContainsFunc(m.fromLibraries, step.isSame)
	for _, option := range m.options[step.regex] {
		if err := glue.Sealed(option).OnStep(p); err != nil {
			team.Reject(p.GetLocation(), err)
		}
	}
	team.AddStep(p, func([]pattern.Parameter, map[string]glue.Transform) (execution.Handler, error) {
		return func(e *execution.Execution) error { return m.step(e, step) }, nil
	})
}
