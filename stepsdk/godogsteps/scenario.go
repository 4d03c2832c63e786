package godogsteps

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cucumber/godog"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// scenario is one scenario's state. Each of its steps is a godog run of its own, which
// gets the same definitions and goes on with the same context. So a scenario that
// waits for days holds no goroutine.
type scenario struct {
	registration
	pickle *godog.Scenario
	place  *list.Element
	// current holds the values of the execution that is running.
	current atomic.Pointer[context.Context]

	// A handler that has overrun its timeout may still be running at the clean-up.
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
	// interrupted says that ctx was cancelled for a step's timeout or the run's end, and not by the team.
	interrupted bool
	// attached counts the attachments in ctx that have been reported.
	attached int
	// outcome is the error of the latest step.
	outcome error
}

func newScenario(described *stepv1.Scenario) *scenario {
	return &scenario{pickle: newPickle(described), cancel: func() {}}
}

// bridge lets a context that lasts for the whole scenario show the current step and its span.
type bridge struct {
	context.Context
	s *scenario
}

func (b bridge) Value(key any) any {
	if value := b.Context.Value(key); value != nil {
		return value
	}
	return (*b.s.current.Load()).Value(key)
}

// enter returns the scenario's context. The first time it is made from godog's, which has the TestingT.
func (s *scenario) enter(own context.Context) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx == nil {
		s.ctx, s.cancel = context.WithCancel(bridge{context.WithoutCancel(own), s})
	}
	return s.ctx
}

func (s *scenario) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	s.interrupted = true
}

// revive gives the next try, or the clean-up, a context that works. For a step, one that the team has ended stays so.
func (s *scenario) revive(cleanUp bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if (cleanUp || s.interrupted) && s.ctx != nil && s.ctx.Err() != nil {
		s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(s.ctx))
	}
	s.interrupted = false
}

func (s *scenario) latestError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcome
}

func (s *scenario) runHooks(e *execution.Execution, prepare func(*godog.ScenarioContext), hooks func(context.Context) (context.Context, error)) error {
	return s.run(e, func(sc *godog.ScenarioContext) {
		prepare(sc)
		sc.Step("^", hooks)
	})
}

func (s *scenario) runStep(e *execution.Execution, listed definition) error {
	step := e.Request().GetStep()
	i := slices.IndexFunc(s.steps, listed.isSame)
	if i < 0 {
		return fmt.Errorf("the initializer did not register `%s` for this scenario", listed.regex)
	}
	if err := checkCaptures(s.steps[i], step); err != nil {
		return err
	}
	return s.run(e, func(sc *godog.ScenarioContext) {
		// godog takes the first definition that matches, and that must be the one which the coordinator chose.
		install(sc, slices.Concat(s.steps[i:i+1], s.steps[:i], s.steps[i+1:]))
		sc.Before(func(ctx context.Context, own *godog.Scenario) (context.Context, error) {
			fill(own.Steps[0], step)
			return ctx, nil
		})
		for _, hook := range s.beforeStep {
			sc.StepContext().Before(hook)
		}
		for _, hook := range s.afterStep {
			sc.StepContext().After(hook)
		}
	})
}

// checkCaptures guards against a value with which godog, matching again, would read the text another way.
func checkCaptures(d definition, step *stepv1.Step) error {
	captured := d.step.Expr.FindStringSubmatch(step.GetText())
	var sent []string
	var flatten func(*stepv1.Group)
	flatten = func(g *stepv1.Group) {
		sent = append(sent, g.GetValue())
		for _, child := range g.GetChildren() {
			flatten(child)
		}
	}
	for _, a := range step.GetArguments() {
		flatten(a.GetGroup())
	}
	if captured == nil || !slices.Equal(captured[1:], sent) {
		// Unescaped, so that the coordinator knows a secret among them.
		values := strings.Join(sent, "`, `")
		return fmt.Errorf("the step was not run: godog does not split its text into the values `%s` under `%s`", values, d.regex)
	}
	return nil
}

var errNotRun = errors.New("godog did not run the step")

// run lets godog run one step in the scenario's context, and turns what came of it into the execution's outcome.
func (s *scenario) run(e *execution.Execution, register func(*godog.ScenarioContext)) error {
	s.current.Store(new(context.WithoutCancel(e.Context())))
	s.revive(false)
	defer context.AfterFunc(e.Context(), s.interrupt)()
	outcome := errNotRun
	godog.TestSuite{Options: oneStep(), ScenarioInitializer: func(sc *godog.ScenarioContext) {
		register(sc)
		sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) { return s.enter(ctx), nil })
		sc.After(func(ctx context.Context, _ *godog.Scenario, err error) (context.Context, error) {
			outcome = s.leave(ctx, e, err)
			return ctx, nil
		})
	}}.Run()
	switch {
	case errors.Is(outcome, godog.ErrPending):
		e.Conclude(stepv1.Outcome_OUTCOME_PENDING, outcome.Error())
	case errors.Is(outcome, godog.ErrSkip):
		e.Conclude(stepv1.Outcome_OUTCOME_SKIPPED, "")
	default:
		return outcome
	}
	return nil
}

// leave keeps the context for the next step, and reports what this one logged and attached.
func (s *scenario) leave(ctx context.Context, e *execution.Execution, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A step may hand back a context that does not come from the one it was given.
	if execution.From(ctx) == nil {
		ctx = bridge{ctx, s}
	}
	var log, failures []string
	if t := godog.T(s.ctx); !reflect.ValueOf(t).IsNil() {
		log, failures = takeLog(t)
	}
	err = withPercentSigns(err, failures)
	// Fatal and Fatalf leave their message in the log.
	if err != nil && err.Error() == "fail called on TestingT" && log != nil {
		err = errors.New(log[len(log)-1])
		log = log[:len(log)-1]
	}
	for _, line := range log {
		if err == nil || !strings.Contains(err.Error(), line) {
			e.Log(line)
		}
	}
	attachments := godog.Attachments(ctx)
	for _, a := range attachments[min(s.attached, len(attachments)):] {
		e.Attach(&stepv1.Attachment{FileName: a.FileName, MediaType: a.MediaType, Body: &stepv1.Attachment_Data{Data: a.Body}})
	}
	s.ctx = ctx
	s.attached = len(attachments)
	s.outcome = err
	return err
}

// withPercentSigns undoes what godog 0.15 does to a single failed check: it takes the message for a format.
// That garbles a value with a percent sign, and the coordinator would no longer know a secret in it.
func withPercentSigns(err error, failures []string) error {
	if err == nil || len(failures) != 1 {
		return err
	}
	message := failures[0]
	garbled := fmt.Errorf(message, []any{}...).Error()
	isWhole := strings.Contains(err.Error(), message) && strings.Contains(message, garbled)
	if isWhole || !strings.Contains(err.Error(), garbled) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), garbled, message))
}
