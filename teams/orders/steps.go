package main

import (
	"errors"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// link is all that the steps keep of a resource.
type link struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

var (
	orderKey = stepsdk.NewKey[link]("order")
	// Steps of finance and inventory set these.
	accountKey = stepsdk.NewKey[link]("account")
	tokenKey   = stepsdk.NewKey[string]("payment-token")
	shelfKey   = stepsdk.NewKey[link]("shelf")
)

func newTeam(component string) *stepsdk.Team {
	team := stepsdk.NewTeam("orders", stepsdk.Contact("#orders"), stepsdk.Version(version))
	needsCustomer := stepsdk.Needs(accountKey.ForArgument(1), tokenKey.ForArgument(1), shelfKey)
	team.Step("{word} buys/bought shoes for {int} euros", func(t *stepsdk.T, who string, price int) error {
		placed, err := place(t, component, who, price)
		if err != nil {
			return err
		}
		t.Logf("placed order %s", placed.ID)
		keep(t, who, placed)
		return nil
	}, needsCustomer, stepsdk.Provides(orderKey, orderKey.ForArgument(1)),
		stepsdk.Description("Takes a pair from the warehouse, and its price from the account."), stepsdk.Examples("Noor buys shoes for 80 euros"))
	team.Step("{word} cannot buy shoes for {int} euros, because {string}", func(t *stepsdk.T, who string, price int, reason string) {
		_, err := place(t, component, who, price)
		require.ErrorContains(t, err, reason)
	}, needsCustomer)
	team.Step(`^the order is (open|refunded)$`, func(t *stepsdk.T, status string) {
		orderIs(t, orderKey, status)
	}, stepsdk.Repeatable(), stepsdk.Needs(orderKey))
	team.Step(`^(\S+)'s order is (open|refunded)$`, func(t *stepsdk.T, who, status string) {
		orderIs(t, orderKey.For(who), status)
	}, stepsdk.Repeatable(), stepsdk.Needs(orderKey.ForArgument(1)), stepsdk.Examples("Noor's order is open"))
	return team
}

// keep stores a customer's order. It is also "the order", unless that could mean somebody else's.
func keep(t *stepsdk.T, who string, placed link) {
	orderKey.For(who).Set(t, placed)
	if len(orderKey.Names(t)) > 1 {
		orderKey.Delete(t)
		return
	}
	orderKey.Set(t, placed)
}

func place(t *stepsdk.T, component, who string, price int) (link, error) {
	account, accountErr := accountKey.For(who).Get(t)
	token, tokenErr := tokenKey.For(who).Get(t)
	shelf, shelfErr := shelfKey.Get(t)
	if err := errors.Join(accountErr, tokenErr, shelfErr); err != nil {
		return link{}, err
	}
	return rest.Call[link](t.Context(), t.HTTP(), rest.Request{
		URL: component + "/orders", Body: order{Customer: who, Price: price, Account: account.URL, Shelf: shelf.URL},
		Token: token, IdempotencyKey: t.ExecutionID(),
	})
}

func orderIs(t *stepsdk.T, key stepsdk.Key[link], status string) {
	ref, err := key.Get(t)
	require.NoError(t, err)
	o, err := rest.Call[order](t.Context(), t.HTTP(), rest.Request{URL: ref.URL})
	require.NoError(t, err)
	require.Equal(t, status, o.Status, "the status of order %s", ref.ID)
}
