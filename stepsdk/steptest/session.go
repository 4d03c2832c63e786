package steptest

import (
	"context"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// Set puts a value in the session, as another team's step would have.
func Set[V any](s *Scenario, key stepsdk.Key[V], value V) {
	s.t.Helper()
	s.inStep("setting "+key.Name(), func(t *stepsdk.T) error {
		key.Set(t, value)
		return nil
	})
}

// Get returns a value of the session, and ends the test if there is none.
func Get[V any](s *Scenario, key stepsdk.Key[V]) V {
	s.t.Helper()
	var value V
	s.inStep("reading "+key.Name(), func(t *stepsdk.T) (err error) {
		value, err = key.Get(t)
		return err
	})
	return value
}

func (s *Scenario) inStep(what string, step func(*stepsdk.T) error) {
	s.t.Helper()
	handler := func(e *execution.Execution) error { return step((*stepsdk.T)(e)) }
	s.insist(what, s.apply(execution.NewExecutor(nil).Run(context.Background(), s.request(), what, handler).Result))
}
