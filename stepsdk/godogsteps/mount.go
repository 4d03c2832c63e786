package godogsteps

import (
	"container/list"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cucumber/godog"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// maxOpen bounds the state kept for scenarios whose end never comes. The oldest is dropped first.
const maxOpen = 100_000

// mount holds the state of the scenarios that one set of godog steps takes part in.
type mount struct {
	initialize      func(*godog.ScenarioContext)
	initializeSuite func(*godog.TestSuiteContext)
	options         map[string][]stepsdk.Option
	ownOptions      godog.Options
	// libraries are the initializers of shared steps, and fromLibraries the steps that they register.
	libraries     []func(*godog.ScenarioContext)
	fromLibraries []definition
	// shared is what the suite's initializer registered for every scenario.
	shared                  registration
	beforeSuite, afterSuite []func()
	// listed holds the steps that were registered at start-up.
	listed []definition

	suiteMu    sync.Mutex
	suiteBegun bool

	mu        sync.Mutex
	scenarios map[string]*scenario
	order     list.List
	// hasEvicted says that some scenario's state has been dropped at the limit.
	hasEvicted atomic.Bool
}

func (m *mount) initializer() any {
	if m.initialize == nil {
		return m.initializeSuite
	}
	return m.initialize
}

// register calls the initializer, which makes one scenario's state.
func (m *mount) register(sc *godog.ScenarioContext) registration {
	r := registration{
		slices.Clone(m.shared.steps), slices.Clone(m.shared.before), slices.Clone(m.shared.after),
		slices.Clone(m.shared.beforeStep), slices.Clone(m.shared.afterStep),
	}
	if m.initialize != nil {
		m.initialize(sc)
	}
	r.takeFrom(sc)
	r.shareRegexes(m.listed)
	return r
}

func (m *mount) beginSuite() {
	m.suiteMu.Lock()
	defer m.suiteMu.Unlock()
	if !m.suiteBegun {
		for _, hook := range m.beforeSuite {
			hook()
		}
		m.suiteBegun = true
	}
}

// Close runs the AfterSuite hooks, if the suite has begun.
func (m *mount) Close() {
	m.suiteMu.Lock()
	defer m.suiteMu.Unlock()
	if m.suiteBegun {
		m.suiteBegun = false
		for _, hook := range m.afterSuite {
			hook()
		}
	}
}

// Holds says whether a scenario has state here.
func (m *mount) Holds(id string) bool { return m.find(id) != nil }

// Open counts the scenarios that have state here.
func (m *mount) Open() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.scenarios)
}

func (m *mount) find(id string) *scenario {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.scenarios[id]
}

func (m *mount) keep(s *scenario) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scenarios[s.pickle.Id] = s
	s.place = m.order.PushBack(s)
	if m.order.Len() > maxOpen {
		m.hasEvicted.Store(true)
		delete(m.scenarios, m.order.Remove(m.order.Front()).(*scenario).pickle.Id)
	}
}

func (m *mount) drop(s *scenario) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.order.Remove(s.place)
	delete(m.scenarios, s.pickle.Id)
}

// begin makes a scenario's state, and runs its before-hooks.
func (m *mount) begin(e *execution.Execution) error {
	m.beginSuite()
	s := newScenario(e.Request().GetScenario())
	return s.runHooks(e, func(sc *godog.ScenarioContext) {
		s.registration = m.register(sc)
		m.keep(s)
	}, func(ctx context.Context) (_ context.Context, err error) {
		for _, hook := range s.before {
			next, hookErr := hook(ctx, s.pickle)
			ctx = orElse(next, ctx)
			err = errors.Join(err, hookErr)
		}
		return ctx, err
	})
}

func (m *mount) step(e *execution.Execution, d definition) error {
	s := m.find(e.Request().GetScenario().GetId())
	if s == nil {
		e.Conclude(stepv1.Outcome_OUTCOME_STATE_LOST, "this process does not have the scenario's state, so the step was not run")
		return nil
	}
	return s.runStep(e, d)
}

var errElsewhere = errors.New("a step of the scenario did not pass")

// endWithoutState passes a scenario that never began here, as an earlier team's before-hook failed or
// skipped it. But an after-hook may assert, so one that may have been evicted must not pass without it.
func (m *mount) endWithoutState(e *execution.Execution) {
	if m.hasEvicted.Load() && !e.Request().GetScenario().GetFailed() {
		e.Conclude(stepv1.Outcome_OUTCOME_STATE_LOST,
			"this process has dropped scenarios' state at its limit, and does not have this one's, so the after-hooks were not run")
	}
}

// end runs a scenario's after-hooks, and drops its state.
func (m *mount) end(e *execution.Execution) error {
	s := m.find(e.Request().GetScenario().GetId())
	if s == nil {
		m.endWithoutState(e)
		return nil
	}
	defer m.drop(s)
	s.revive(true)
	outcome := s.latestError()
	defer s.interrupt()
	if outcome == nil && e.Request().GetScenario().GetFailed() {
		outcome = errElsewhere
	}
	return s.runHooks(e, func(*godog.ScenarioContext) {}, func(ctx context.Context) (_ context.Context, err error) {
		for _, hook := range s.after {
			next, hookErr := hook(ctx, s.pickle, outcome)
			// Many hooks hand back the error that they were given.
			ctx = orElse(next, ctx)
			if outcome == nil || !errors.Is(hookErr, outcome) {
				err = errors.Join(err, hookErr)
			}
		}
		return ctx, err
	})
}

func orElse(ctx, otherwise context.Context) context.Context {
	if ctx == nil {
		return otherwise
	}
	return ctx
}
