package stepsdk

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// T is a step or hook while it runs. It works with testify's assert and require.
//
// Its methods may be called from any goroutine, but for those that end the step:
// as with testing.T, these end the goroutine that calls them.
type T execution.Execution

func (t *T) execution() *execution.Execution { return (*execution.Execution)(t) }

// Context ends when the step's time is up, its run is cancelled, or it returns.
// It carries the scenario's trace.
func (t *T) Context() context.Context { return t.execution().Context() }

// HTTP returns a client whose calls join the trace and are recorded with the step.
func (t *T) HTTP() *http.Client { return t.execution().HTTP() }

// ExecutionID is unique to this execution of the step. Pass it to a component as
// an idempotency key. A [Repeatable] step that moves to another instance keeps it.
func (t *T) ExecutionID() string { return t.execution().Request().GetExecution().GetId() }

// Param returns a parameter of the run. If the run has none of that name, the step fails and ends.
func (t *T) Param(name string) string {
	value, ok := t.LookupParam(name)
	if !ok {
		t.Fatalf("the run has no parameter %q; %s. Give it with --set %s=VALUE",
			name, having(slices.Sorted(maps.Keys(t.execution().Request().GetParameters()))), name)
	}
	return value
}

// LookupParam returns a parameter of the run, and whether the run has it.
func (t *T) LookupParam(name string) (string, bool) {
	p, ok := t.execution().Request().GetParameters()[name]
	return p.GetValue(), ok
}

func having(names []string) string {
	if len(names) == 0 {
		return "it has none at all"
	}
	return "it has " + strings.Join(names, ", ")
}

// Scenario describes the scenario that a step or hook is part of.
type Scenario struct {
	// ID is unique to this attempt at the scenario.
	ID          string
	Name        string
	Tags        []string
	Environment string
	// Failed says that an earlier step or hook neither passed nor was skipped.
	Failed bool
}

// Scenario describes the scenario that the step or hook is part of.
func (t *T) Scenario() Scenario {
	request := t.execution().Request()
	s := request.GetScenario()
	return Scenario{
		ID: s.GetId(), Name: s.GetName(), Tags: slices.Clone(s.GetTags()),
		Environment: request.GetEnvironment(), Failed: s.GetFailed(),
	}
}

// Logf adds a line to the step's log.
func (t *T) Logf(format string, args ...any) { t.execution().Log(fmt.Sprintf(format, args...)) }

// Attach keeps data, such as a screenshot, with the step. The file name may be empty.
func (t *T) Attach(fileName, mediaType string, data []byte) {
	t.execution().Attach(&stepv1.Attachment{
		FileName: fileName, MediaType: mediaType, Body: &stepv1.Attachment_Data{Data: bytes.Clone(data)},
	})
}

// AttachText keeps text with the step. The file name may be empty.
func (t *T) AttachText(fileName, mediaType, text string) {
	t.execution().Attach(&stepv1.Attachment{FileName: fileName, MediaType: mediaType, Body: &stepv1.Attachment_Text{Text: text}})
}

// Mask hides a credential of the team's own wherever the step, or a later step of any team, shows it.
// To that end it goes to the coordinator, which keeps it encrypted until the scenario ends.
func (t *T) Mask(secret string) { t.execution().Mask(secret) }

// Errorf fails the step, and lets it go on.
func (t *T) Errorf(format string, args ...any) {
	t.execution().Fail(strings.Trim(fmt.Sprintf(format, args...), "\n"))
}

// Fatalf fails the step and ends it.
func (t *T) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	t.FailNow()
}

// FailNow fails the step and ends it.
func (t *T) FailNow() { t.execution().FailNow() }

// Failed says whether this step has failed so far.
func (t *T) Failed() bool { return t.execution().Failed() }

// Pending ends the step as not implemented yet. It does not return; its result
// type lets a step say "return t.Pending(reason)".
func (t *T) Pending(reason string) error { return t.end(stepv1.Outcome_OUTCOME_PENDING, reason) }

// Skip ends the step and skips the rest of the scenario, which does not fail the
// run. It does not return; its result type lets a step say "return t.Skip(reason)".
func (t *T) Skip(reason string) error { return t.end(stepv1.Outcome_OUTCOME_SKIPPED, reason) }

// Delegate hands the step on. If the handler passes, the coordinator runs the sentence in the
// step's place, at whichever team owns it, and its result is the step's. It cannot be handed on again.
// A second call, or a blank sentence, fails the step.
func (t *T) Delegate(sentence string) { t.execution().Delegate(sentence) }

func (t *T) end(outcome stepv1.Outcome, reason string) error {
	t.execution().Conclude(outcome, reason)
	runtime.Goexit()
	return nil
}
