// Package verify tests a host against the step protocol in docs/protocol.md. It
// calls only a host that serves the conformance team.
package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/status"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Team is the only team whose steps are ever called.
const Team = "conformance"

// ruleTimeout is the time limit of one rule. It is shorter than the time for which a step waits for its gate.
const ruleTimeout = 20 * time.Second

// Verdict says whether a host keeps one rule.
type Verdict struct {
	Rule string
	// Breach is nil if it does.
	Breach error
	// Exempt says why the rule is not for this host.
	Exempt string
}

type rule struct {
	name string
	test func(*scenario) error
}

// exempt is what a test returns when its rule is not for the host.
type exempt string

func (e exempt) Error() string { return string(e) }

// host is the instance under test.
type host struct {
	client    stepv1.StepServiceClient
	described *stepv1.DescribeResponse
	catalog   *catalog.Catalog
}

// Host tests the host at an address, and tells each verdict as it is reached. It fails if the host cannot be tested at all.
func Host(ctx context.Context, address string, tell func(Verdict)) error {
	conn, err := link.Dial(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	h := &host{client: stepv1.NewStepServiceClient(conn)}
	if err := h.meet(ctx); err != nil {
		return fmt.Errorf("cannot verify %s: %w", address, err)
	}
	for _, r := range slices.Concat(stepRules, onceRules, inspectRules, timingRules) {
		verdict := Verdict{Rule: r.name, Breach: h.try(ctx, r)}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if reason, ok := errors.AsType[exempt](verdict.Breach); ok {
			verdict.Breach = nil
			verdict.Exempt = string(reason)
		}
		tell(verdict)
	}
	return nil
}

func (h *host) meet(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, ruleTimeout)
	defer cancel()
	h.described, err = h.client.Describe(ctx, &stepv1.DescribeRequest{})
	if err != nil {
		return errors.New(status.Convert(err).Message())
	}
	if team := h.described.GetManifest().GetTeam(); team != Team {
		return fmt.Errorf("it serves team %q, whose steps may have real effects. Serve the team %q of docs/protocol.md instead", team, Team)
	}
	manifest, err := registry.NewManifest(h.described.GetManifest())
	if err != nil {
		return err
	}
	h.catalog = catalog.New([]registry.Team{{Name: Team, Manifests: []*registry.Manifest{manifest}}}, nil)
	return nil
}

func (h *host) try(ctx context.Context, r rule) error {
	ctx, cancel := context.WithTimeout(ctx, ruleTimeout)
	defer cancel()
	return h.inScenario(ctx, r.test)
}

// fresh returns a word that no earlier test has used.
func fresh() string { return rand.Text() }
