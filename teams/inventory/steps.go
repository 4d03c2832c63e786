package main

import (
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// link is all that the steps keep of a resource.
type link struct {
	URL string `json:"url"`
}

var shelfKey = stepsdk.NewKey[link]("shelf")

func newTeam(component string) *stepsdk.Team {
	team := stepsdk.NewTeam("inventory", stepsdk.Contact("#inventory"), stepsdk.Version("2.3.0"))
	team.Step("the warehouse holds {int} pair(s) in size {word}", func(t *stepsdk.T, pairs int, size string) {
		filled, err := rest.Call[link](t.Context(), t.HTTP(), rest.Request{URL: component + "/shelves", Body: shelf{Size: size, Pairs: pairs}})
		require.NoError(t, err)
		shelfKey.Set(t, filled)
	})
	team.Step("{int} pair(s) is/are in stock", inStock, stepsdk.Repeatable())
	return team
}

func inStock(t *stepsdk.T, pairs int) {
	ref, err := shelfKey.Get(t)
	require.NoError(t, err)
	found, err := rest.Call[shelf](t.Context(), t.HTTP(), rest.Request{URL: ref.URL})
	require.NoError(t, err)
	require.Equal(t, pairs, found.Pairs, "pairs in stock")
}
