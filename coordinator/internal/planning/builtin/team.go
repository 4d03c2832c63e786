// Package builtin holds the sentences of the team that is Stepmesh itself, and reads their arguments. It does no I/O.
//
// The team has two kinds of step:
//
//   - The coordinator does those of [Manifest] itself, in execution/runner/builtin.go. Every catalog has them.
//     They have no hooks, take no lock, and may stand in a team's composite steps.
//   - Those of [FaultManifest] break a service. Only a copy with started services has them, through execution/faults.
package builtin

import (
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Team is its name.
const Team = "stepmesh"

// nameRegex is one word, or several in quotes.
const nameRegex = `"[^"]+"|[^\s"]+`

var place = &stepv1.Location{File: "(built in)"}

// Manifest returns the steps that the coordinator does itself. Stored plans have their ids, so those never change.
var Manifest = sync.OnceValue(func() *registry.Manifest {
	return checked(&stepv1.Manifest{
		Team: Team, Patterns: slices.Concat(checkPatterns(), []*stepv1.Pattern{noConsumerPattern()}, lendPatterns()), PlainNumbers: true,
		ParameterTypes: []*stepv1.ParameterType{
			{Name: "component", RegularExpressions: []string{nameRegex}, Location: place},
			{Name: "role", RegularExpressions: []string{nameRegex}, Location: place},
			{Name: "set", RegularExpressions: []string{nameRegex}, Location: place},
			{Name: "duration", RegularExpressions: []string{duration.Regex}, Location: place},
		},
	})
})

func checked(m *stepv1.Manifest) *registry.Manifest {
	for i, p := range m.GetPatterns() {
		p.Order = uint32(i)
	}
	// These manifests are constants, and a test reads them.
	manifest, _ := registry.NewManifest(m)
	return manifest
}

// InCoordinator says whether the coordinator does a step itself, and calls no instance.
func InCoordinator(b *recordv1.Binding) bool {
	return b.GetTeam() == Team && Manifest().Has(b.GetDefinitionId())
}

// IsFault says whether a step breaks a service, or mends one. Such a step has the service's name as its argument.
func IsFault(b *recordv1.Binding) bool { return b.GetTeam() == Team && !InCoordinator(b) }
