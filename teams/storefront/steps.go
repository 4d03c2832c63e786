package main

import (
	"errors"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// link is all that the steps keep of a resource.
type link struct {
	URL string `json:"url"`
}

var (
	frontKey = stepsdk.NewKey[link]("storefront")
	// signInKey has only the cookie's value, as every part of a secret is hidden.
	signInKey = stepsdk.NewKey[string]("sign-in", stepsdk.Secret())
	// Steps of finance and inventory set these.
	accountKey = stepsdk.NewKey[link]("account")
	tokenKey   = stepsdk.NewKey[string]("payment-token")
	shelfKey   = stepsdk.NewKey[link]("shelf")
)

func newTeam(component string) *stepsdk.Team {
	team := stepsdk.NewTeam("storefront", stepsdk.Contact("#storefront"), stepsdk.Version(version))
	team.Step("{word} is signed in", func(t *stepsdk.T, who string) error {
		account, accountErr := accountKey.For(who).Get(t)
		token, tokenErr := tokenKey.For(who).Get(t)
		shelf, shelfErr := shelfKey.Get(t)
		if err := errors.Join(accountErr, tokenErr, shelfErr); err != nil {
			return err
		}
		visit, err := rest.Call[signedIn](t.Context(), t.HTTP(), rest.Request{URL: component + "/sign-ins", Body: customer{who, account.URL, token, shelf.URL}})
		if err != nil {
			return err
		}
		frontKey.Set(t, link{component})
		signInKey.For(who).Set(t, visit.Cookie)
		return nil
	}, stepsdk.Needs(accountKey.ForArgument(1), tokenKey.ForArgument(1), shelfKey), stepsdk.Provides(frontKey, signInKey.ForArgument(1)),
		stepsdk.Description("Signs in through the API, with no browser. The sign-in is the value of the cookie \"visit\"."), stepsdk.Examples("Noor is signed in"))
	return team
}
