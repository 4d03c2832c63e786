package builtin

import (
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// The ids of the fault steps, and of the hook that undoes them.
const (
	Stop    = "stop"
	Kill    = "kill"
	Pause   = "pause"
	Revive  = "revive"
	Restart = "restart"
	Undo    = "undo"
)

var faults = []struct{ id, source, description string }{
	{Stop, "Stepmesh stops {word}", "Asks a service to end, as a deployment would."},
	{Kill, "Stepmesh kills {word}", "Ends a service at once, as a crash would."},
	{Pause, "Stepmesh pauses {word}", "Freezes a service. It takes connections, and answers none."},
	{Revive, "Stepmesh brings {word} back", "Starts or unfreezes a service, and waits until it is ready."},
	{Restart, "Stepmesh restarts {word}", "Stops a service, starts it, and waits until it is ready."},
}

// FaultManifest returns the steps that break a service.
var FaultManifest = sync.OnceValue(func() *registry.Manifest {
	// A service's own start-timeout ends such a step first.
	limit := durationpb.New(time.Hour)
	m := &stepv1.Manifest{Team: Team, Hooks: []*stepv1.Hook{
		{Id: Undo, Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, Name: "bring the services back", Repeatable: true, Timeout: limit, Location: place},
	}}
	for _, f := range faults {
		m.Patterns = append(m.Patterns, &stepv1.Pattern{
			Id: f.id, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION, Source: f.source,
			Description: f.description + " The scenario has the environment to itself.",
			Repeatable:  true, Timeout: limit, Table: stepv1.Need_NEED_NONE, DocString: stepv1.Need_NEED_NONE, Location: place,
		})
	}
	return checked(m)
})
