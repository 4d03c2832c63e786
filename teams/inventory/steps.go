package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cucumber/godog"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/godogsteps"
	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// This team had godog steps before it joined the mesh, and keeps them.

// link is all that other teams' steps need of a resource.
type link struct {
	URL string `json:"url"`
}

var shelfKey = stepsdk.NewKey[link]("shelf")

const (
	holds   = `^the warehouse holds (\d+) pairs? in size (\S+)$`
	inStock = `^(\d+) pairs? (?:is|are) in stock$`
)

func newTeam(component string) *stepsdk.Team {
	team := stepsdk.NewTeam("inventory", stepsdk.Contact("#inventory"), stepsdk.Version(version))
	initializeScenario := func(sc *godog.ScenarioContext) {
		s := &stock{component: component}
		sc.Step(holds, s.fill)
		sc.Step(inStock, s.count)
	}
	godogsteps.Mount(team, initializeScenario,
		godogsteps.With(holds, stepsdk.Provides(shelfKey), stepsdk.Examples("the warehouse holds 3 pairs in size 39")),
		godogsteps.With(inStock, stepsdk.Repeatable(), stepsdk.Needs(shelfKey)))
	return team
}

// stock is the state of one scenario.
type stock struct {
	component string
	shelf     link
}

func (s *stock) fill(ctx context.Context, pairs int, size string) (err error) {
	t := godogsteps.T(ctx)
	s.shelf, err = rest.Call[link](ctx, t.HTTP(), rest.Request{URL: s.component + "/shelves", Body: shelf{Size: size, Pairs: pairs}})
	if err != nil {
		return err
	}
	shelfKey.Set(t, s.shelf)
	return nil
}

func (s *stock) count(ctx context.Context, pairs int) error {
	if s.shelf.URL == "" {
		return errors.New("no step has filled the warehouse")
	}
	found, err := rest.Call[shelf](ctx, godogsteps.T(ctx).HTTP(), rest.Request{URL: s.shelf.URL})
	if err != nil {
		return err
	}
	if found.Pairs != pairs {
		return fmt.Errorf("%d pairs are in stock, not %d", found.Pairs, pairs)
	}
	return nil
}
