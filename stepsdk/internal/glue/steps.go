package glue

import (
	"context"
	"slices"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// Steps is a team's checked definitions, ready to run.
type Steps struct {
	Manifest *registry.Manifest
	// Warnings holds the faults that do not stop a service.
	Warnings []string

	executor    *execution.Executor
	keepers     []Keeper
	definitions map[string]definition
}

type definition struct {
	name    string
	handler execution.Handler
}

// Execute runs the definition that a request names, which the manifest must have.
func (s *Steps) Execute(ctx context.Context, request *stepv1.ExecuteRequest) execution.Report {
	d := s.definitions[request.GetDefinitionId()]
	return s.executor.Run(ctx, request, d.name, d.handler)
}

// Holds says whether a scenario has state in this process.
func (s *Steps) Holds(scenarioID string) bool {
	return slices.ContainsFunc(s.keepers, func(k Keeper) bool { return k.Holds(scenarioID) })
}

// Open says whether any scenario has state in this process.
func (s *Steps) Open() bool {
	return slices.ContainsFunc(s.keepers, func(k Keeper) bool { return k.Open() > 0 })
}

// Close lets the team's keepers of state clean up.
func (s *Steps) Close() {
	for _, k := range s.keepers {
		k.Close()
	}
}
