// Package steptest runs a team's steps under go test, with no servers. It matches
// text and runs handlers with the same code as a real run.
//
//	s := steptest.New(t, newTeam())
//	s.Step("Noor has bought shoes for 80 euros")
//	order := steptest.Get(s, Order)
package steptest

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/tags"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// Scenario is one scenario of one team, with a session of its own.
type Scenario struct {
	t          testing.TB
	steps      *glue.Steps
	id         string
	tags       []string
	parameters map[string]*stepv1.Parameter
	session    map[string]*stepv1.Value
	failed     bool
	today      string
	// masker stands in for the coordinator's. The hooks of the run share it.
	masker *mask.Masker
}

// Option sets something about a [Scenario].
type Option func(*Scenario)

// Tags gives the scenario tags, such as "@slow", which choose its hooks.
func Tags(tags ...string) Option { return func(s *Scenario) { s.tags = append(s.tags, tags...) } }

// Param gives the run a parameter.
func Param(name, value string) Option {
	return func(s *Scenario) { s.parameters[name] = &stepv1.Parameter{Value: value} }
}

// New checks the team's definitions and runs its before-hooks, those of the run
// first. The after-hooks run when the test ends.
func New(t testing.TB, team *stepsdk.Team, options ...Option) *Scenario {
	t.Helper()
	steps, err := (*glue.Team)(team).Build()
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range steps.Warnings {
		t.Error(warning)
	}
	s := &Scenario{t: t, steps: steps, id: rand.Text(), parameters: map[string]*stepv1.Parameter{}, session: map[string]*stepv1.Value{}}
	for _, option := range options {
		option(s)
	}
	s.today = time.Now().Format(time.DateOnly)
	s.masker = &mask.Masker{}
	s.masker.AddParameters(s.parameters)
	t.Cleanup(s.cleanUp)
	s.apart().before(stepv1.HookKind_HOOK_KIND_BEFORE_RUN)
	s.before(stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO)
	return s
}

func (s *Scenario) cleanUp() {
	defer s.steps.Close()
	s.after(stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO)
	s.apart().after(stepv1.HookKind_HOOK_KIND_AFTER_RUN)
}

// apart is for a run's hooks, which share no session with its scenarios.
func (s *Scenario) apart() *Scenario {
	return &Scenario{t: s.t, steps: s.steps, id: rand.Text(), parameters: s.parameters, session: map[string]*stepv1.Value{}, masker: s.masker}
}

func (s *Scenario) before(kind stepv1.HookKind) {
	s.t.Helper()
	for _, h := range s.hooks(kind) {
		s.insist("the hook at "+registry.Place(h.GetLocation()), s.execute(h.GetId(), h.GetTimeout(), nil))
	}
}

func (s *Scenario) after(kind stepv1.HookKind) {
	for _, h := range slices.Backward(s.hooks(kind)) {
		if r := s.execute(h.GetId(), h.GetTimeout(), nil); r.Status != Passed && r.Status != Skipped {
			s.t.Errorf("the hook at %s: %v", registry.Place(h.GetLocation()), r)
		}
	}
}

func (s *Scenario) hooks(kind stepv1.HookKind) []*stepv1.Hook {
	var hooks []*stepv1.Hook
	for _, h := range s.steps.Manifest.GetHooks() {
		if selects, _ := tags.Parse(h.GetTags()); h.GetKind() == kind && selects.Matches(s.tags) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// Step runs a step, written with no keyword, and ends the test unless it passes.
// A [stepsdk.Table] and a [stepsdk.DocString] may follow the text.
func (s *Scenario) Step(text string, trailing ...any) Result {
	s.t.Helper()
	r := s.Try(text, trailing...)
	s.insist(text, r)
	return r
}

func (s *Scenario) insist(what string, r Result) {
	s.t.Helper()
	if r.Status == Skipped {
		s.t.Skipf("%s: %v", what, r)
	} else if r.Status != Passed {
		s.t.Fatalf("%s: %v", what, r)
	}
}

// Try runs a step and returns its result, whatever that is. It ends the test only
// if the text does not match exactly one pattern.
func (s *Scenario) Try(text string, trailing ...any) Result {
	s.t.Helper()
	p, step := s.match(text)
	for _, argument := range trailing {
		switch a := argument.(type) {
		case stepsdk.Table:
			step.Table = &stepv1.Table{}
			for _, cells := range a {
				step.Table.Rows = append(step.Table.Rows, &stepv1.Row{Cells: cells})
			}
		case stepsdk.DocString:
			step.DocString = &stepv1.DocString{Content: a.Content, MediaType: a.MediaType}
		default:
			s.t.Fatalf("a step may have a stepsdk.Table or a stepsdk.DocString, not a %T", argument)
		}
	}
	return s.execute(p.GetId(), p.GetTimeout(), step)
}

func (s *Scenario) execute(id string, timeout *durationpb.Duration, step *stepv1.Step) Result {
	request := s.request()
	request.DefinitionId = id
	request.Step = step
	request.Timeout = cmp.Or(timeout, durationpb.New(time.Minute))
	r := s.apply(s.steps.Execute(context.Background(), request).Result)
	if step == nil && r.Status == HandedOn {
		r.Status = Failed
		r.Message = "a hook cannot be handed on"
		s.failed = true
	}
	if len(r.Log) > 0 {
		s.t.Log(strings.Join(r.Log, "\n"))
	}
	return r
}

func (s *Scenario) request() *stepv1.ExecuteRequest {
	return &stepv1.ExecuteRequest{
		Execution: &stepv1.Execution{Id: rand.Text()}, Environment: registry.DefaultEnvironment,
		Scenario: &stepv1.Scenario{Id: s.id, Name: s.t.Name(), Tags: s.tags, Failed: s.failed, Seed: []byte(s.id), Today: s.today},
		Session:  maps.Clone(s.session), Parameters: s.parameters,
	}
}

func (s *Scenario) apply(result *stepv1.Result) Result {
	for key, value := range result.GetChanges() {
		s.session[key] = value
		if value.GetJson() == "" {
			delete(s.session, key)
		}
	}
	sentence := result.GetDelegate()
	s.masker.Result(result)
	r := resultOf(result, s.masker.HoldsDeclared(sentence))
	s.failed = s.failed || !slices.Contains([]Status{Passed, Skipped, HandedOn}, r.Status)
	return r
}
