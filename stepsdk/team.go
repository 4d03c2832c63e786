// Package stepsdk hosts a team's Gherkin steps as a service that Stepmesh can call.
//
// Make a [Team], give it steps, and hand it to [Main]:
//
//	team := stepsdk.NewTeam("orders")
//	team.Step("{word} has bought shoes for {int} euros", bought)
//	stepsdk.Main(team)
//
// Steps of many scenarios run at once, and the steps of one scenario may be days
// apart. Keep what they share in the session, through a [Key].
package stepsdk

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"reflect"
	"runtime"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/internal/stepsfile"
)

// Team is the steps, hooks and parameter types of one team. Register all of them,
// from one goroutine, before the team is served. A faulty one stops start-up, with
// its file and line.
type Team glue.Team

// TeamOption sets something about a whole team.
type TeamOption struct{ apply func(*glue.Team) }

// NewTeam makes a team. Its name has lower-case letters and digits, with single
// hyphens between them.
func NewTeam(name string, options ...TeamOption) *Team {
	team := &glue.Team{}
	team.Manifest().Team = name
	for _, option := range options {
		option.apply(team)
	}
	return (*Team)(team)
}

// Contact says whom to call about the team's steps, such as a chat channel.
func Contact(contact string) TeamOption {
	return TeamOption{func(t *glue.Team) { t.Manifest().Contact = contact }}
}

// Version reports the version of the component that the team's steps drive.
func Version(version string) TeamOption {
	return TeamOption{func(t *glue.Team) { t.Manifest().Version = version }}
}

// MaxConcurrent caps the steps and hooks that the team gets at once, over all of its
// instances and all runs that share a record. The others wait their turn.
func MaxConcurrent(n uint32) TeamOption {
	return TeamOption{func(t *glue.Team) { t.Manifest().MaxConcurrent = n }}
}

// Transport sets what [T.HTTP] sends its requests through, say for a private CA.
func Transport(transport http.RoundTripper) TeamOption {
	return TeamOption{func(t *glue.Team) { t.SetTransport(transport) }}
}

// StepsFiles publishes the composite steps of the .steps files that the globs match, as the
// team's own. A folder stands for all such files below it. A glob that matches none stops start-up.
//
//	//go:embed *.steps
//	var files embed.FS
//
//	team := stepsdk.NewTeam("orders", stepsdk.StepsFiles(files, "*.steps"))
func StepsFiles(files fs.FS, glob string, more ...string) TeamOption {
	at := execution.Caller()
	return TeamOption{func(t *glue.Team) {
		for _, each := range append([]string{glob}, more...) {
			if err := stepsfile.AddGlob(t.Manifest(), files, each); err != nil {
				t.Reject(at, fmt.Errorf("StepsFiles: %w", err))
			}
		}
	}}
}

func (t *Team) glue() *glue.Team { return (*glue.Team)(t) }

// Step gives the team a pattern: a Cucumber Expression, or a regular expression if
// it starts with ^ or ends with $.
//
// The function takes a *[T], then one argument for each parameter or outermost
// group, and returns an error or nothing. An argument may be a string, a bool, an
// integer, a float, a [time.Duration], a type with an UnmarshalText method (such
// as a decimal), or the type of a [ParameterType]. A group that may be absent
// needs a pointer, which is then nil. The last arguments may be a [DocString], and
// a [Table] or a slice of structs that the table's header names the fields of.
func (t *Team) Step(pattern string, function any, options ...Option) {
	p := &stepv1.Pattern{Source: pattern, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION, Location: execution.Caller()}
	if strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "$") {
		p.Kind = stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION
	}
	for _, option := range options {
		if err := glue.Sealed(option).OnStep(p); err != nil {
			t.glue().Reject(p.GetLocation(), err)
		}
	}
	t.glue().AddStep(p, binder(p, function))
	t.declareDuration(p)
}

// MountShared lets a step library add its steps to the team, and marks each of them as [Shared].
func (t *Team) MountShared(library func(*Team)) {
	manifest := t.glue().Manifest()
	own := len(manifest.GetPatterns())
	library(t)
	added := manifest.GetPatterns()[own:]
	if len(added) == 0 {
		t.glue().Reject(execution.Caller(), errors.New("the library of MountShared adds no step"))
	}
	for _, p := range added {
		p.Shared = true
	}
}

// Before adds a hook that runs before each scenario that has a step of this team.
func (t *Team) Before(function func(*T) error, options ...Option) {
	t.hook(stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, function, options)
}

// After adds a hook that runs after each scenario that has a step of this team,
// however it ended. After-hooks run in the reverse of the order they were added in.
func (t *Team) After(function func(*T) error, options ...Option) {
	t.hook(stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, function, options)
}

// BeforeRun adds a hook that runs on one instance, once, before the scenarios of a
// run that uses this team. If it fails, the team's scenarios do not run.
func (t *Team) BeforeRun(function func(*T) error, options ...Option) {
	t.hook(stepv1.HookKind_HOOK_KIND_BEFORE_RUN, function, options)
}

// AfterRun adds a hook that runs on one instance, once, after the scenarios of a
// run that uses this team.
func (t *Team) AfterRun(function func(*T) error, options ...Option) {
	t.hook(stepv1.HookKind_HOOK_KIND_AFTER_RUN, function, options)
}

func (t *Team) hook(kind stepv1.HookKind, function func(*T) error, options []Option) {
	h := &stepv1.Hook{Kind: kind, Location: execution.Caller()}
	if function == nil {
		t.glue().Reject(h.GetLocation(), errors.New("the hook's function is nil"))
		return
	}
	for _, option := range options {
		if err := glue.Sealed(option).OnHook(h); err != nil {
			t.glue().Reject(h.GetLocation(), err)
		}
	}
	key := h.GetName()
	if key == "" {
		key = runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	}
	t.glue().AddHook(h, key, func(e *execution.Execution) error { return function((*T)(e)) })
}
