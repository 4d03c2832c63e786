// Package host serves a team's steps over gRPC, and keeps the instance registered.
// Package instance, behind it, runs each execution once.
package host

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/stepmesh/stepmesh/internal/instance"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

type service struct {
	*instance.Service
	steps       *glue.Steps
	startupID   string
	environment string
}

func newService(steps *glue.Steps, environment string) *service {
	startupID := strings.ToLower(rand.Text())
	return &service{
		Service: instance.New(steps.Manifest, handlers{steps}, environment, startupID),
		steps:   steps, startupID: startupID, environment: environment,
	}
}

// handlers gives an instance a team's steps.
type handlers struct{ *glue.Steps }

func (h handlers) Execute(ctx context.Context, request *stepv1.ExecuteRequest) instance.Report {
	return instance.Report(h.Steps.Execute(ctx, request))
}
