// Conformance serves the conformance team of docs/protocol.md, for stepmesh verify.
package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func main() {
	team := stepsdk.NewTeam("conformance")
	counting(team)
	echoing(team)
	team.Step("the step moves {word} to {word}", move)
	team.Step("the step logs parameter {word}", func(t *stepsdk.T, name string) { t.Logf("%s", t.Param(name)) })
	team.Step("the step keeps {string} secret", func(t *stepsdk.T, text string) {
		stepsdk.NewKey[string]("echo", stepsdk.Secret()).Set(t, text)
		t.Logf("%s", text)
	})
	team.Step("the step fails with {string}", func(t *stepsdk.T, text string) { t.Fatalf("%s", text) })
	team.Step("the step is pending", func(t *stepsdk.T) error { return t.Pending("not written yet") })
	stepsdk.Main(team)
}

var echo = stepsdk.NewKey[any]("echo")

type counter struct {
	atomic.Int64
	gate context.Context
	open context.CancelFunc
}

var counters sync.Map

func named(name string) *counter {
	c := &counter{}
	c.gate, c.open = context.WithCancel(context.Background())
	kept, _ := counters.LoadOrStore(name, c)
	return kept.(*counter)
}

func (c *counter) goUpAndWait(ctx context.Context) error {
	c.Add(1)
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	select {
	case <-c.gate.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func counting(team *stepsdk.Team) {
	team.Step("counter {word} goes up", func(_ *stepsdk.T, name string) { named(name).Add(1) })
	team.Step("counter {word} goes up and waits for its gate", func(t *stepsdk.T, name string) error {
		return named(name).goUpAndWait(t.Context())
	})
	team.Step("counter {word} goes up and waits for its gate even when asked to stop", func(t *stepsdk.T, name string) error {
		return named(name).goUpAndWait(context.WithoutCancel(t.Context()))
	})
	team.Step("gate {word} opens", func(_ *stepsdk.T, name string) { named(name).open() })
	team.Step("counter {word} is read", func(t *stepsdk.T, name string) { echo.Set(t, named(name).Load()) })
}

func echoing(team *stepsdk.Team) {
	team.Step("the step echoes {int} and {string}", func(t *stepsdk.T, n int, text string) { echo.Set(t, []any{n, text}) })
	team.Step("the step echoes its table", func(t *stepsdk.T, table stepsdk.Table) { echo.Set(t, table) })
	team.Step("the step echoes its text", func(t *stepsdk.T, text stepsdk.DocString) { echo.Set(t, text.Content) })
	team.Step("the step echoes its trace context", func(t *stepsdk.T) {
		headers := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(t.Context(), headers)
		echo.Set(t, headers.Get("traceparent"))
	})
}

func move(t *stepsdk.T, from, to string) error {
	source := stepsdk.NewKey[any](from)
	value, err := source.Get(t)
	if err != nil {
		return err
	}
	stepsdk.NewKey[any](to).Set(t, value)
	source.Delete(t)
	return nil
}
