package main

import (
	"fmt"
	"net/url"

	"github.com/shopspring/decimal"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// link is all that the steps keep of a resource.
type link struct {
	URL string `json:"url"`
}

var (
	accountKey = stepsdk.NewKey[link]("account")
	tokenKey   = stepsdk.NewKey[string]("payment-token", stepsdk.Secret())
	// preparedKey holds the accounts to put back after the scenario.
	preparedKey = stepsdk.NewKey[link]("prepared-account")
)

func newTeam(component string) *stepsdk.Team {
	team := stepsdk.NewTeam("finance", stepsdk.Contact("#finance"), stepsdk.Version(version))
	team.Step("{word} has an account with {bigdecimal} euros", func(t *stepsdk.T, holder string, balance decimal.Decimal) error {
		a, err := rest.Call[opened](t.Context(), t.HTTP(), rest.Request{URL: component + "/accounts", Body: account{Holder: holder, Balance: balance}})
		if err != nil {
			return err
		}
		keep(t, holder, link{a.URL})
		tokenKey.For(holder).Set(t, a.Token)
		return nil
	}, stepsdk.Provides(accountKey, accountKey.ForArgument(1), tokenKey.ForArgument(1)),
		stepsdk.Description("Opens a new account, with a first deposit."), stepsdk.Examples("Noor has an account with 99.95 euros"))
	team.Step("the balance is {bigdecimal} euros", func(t *stepsdk.T, want decimal.Decimal) error {
		return balanceIs(t, accountKey, want)
	}, stepsdk.Repeatable(), stepsdk.Needs(accountKey))
	team.Step("{word}'s balance is {bigdecimal} euros", func(t *stepsdk.T, holder string, want decimal.Decimal) error {
		return balanceIs(t, accountKey.For(holder), want)
	}, stepsdk.Repeatable(), stepsdk.Needs(accountKey.ForArgument(1)))
	team.Step("the account is credited with {bigdecimal} euros", credited, stepsdk.Repeatable(), stepsdk.Needs(accountKey),
		stepsdk.Description("Adds up the refunds that have been paid. A refund waits for the next batch, so put a wait in front."))
	team.Step("the bookings are:", bookingsAre, stepsdk.Repeatable(), stepsdk.Needs(accountKey),
		stepsdk.Description("Compares all bookings, oldest first, with a table of kind and amount."))
	addPreparedAccounts(team, component)
	return team
}

func addPreparedAccounts(team *stepsdk.Team, component string) {
	team.Step("{word} signs in to account {word} with PIN {word}", func(t *stepsdk.T, holder, iban, pin string) error {
		a, err := rest.Call[opened](t.Context(), t.HTTP(), rest.Request{URL: component + "/accounts/" + url.PathEscape(iban) + "/sign-ins", Body: credentials{holder, pin}})
		if err != nil {
			return err
		}
		keep(t, holder, link{a.URL})
		tokenKey.For(holder).Set(t, a.Token)
		preparedKey.For(holder).Set(t, link{a.URL})
		return nil
	}, stepsdk.Repeatable(), stepsdk.Provides(accountKey, accountKey.ForArgument(1), tokenKey.ForArgument(1), preparedKey.ForArgument(1)),
		stepsdk.Description("Uses an account that was prepared by hand. Tag the scenario @prepared, so that it is put back."))
	team.After(putBack, stepsdk.Tags("@prepared"), stepsdk.Named("put the prepared accounts back"), stepsdk.Repeatable())
}

func putBack(t *stepsdk.T) error {
	for _, holder := range preparedKey.Names(t) {
		ref, err := preparedKey.For(holder).Get(t)
		if err != nil {
			return err
		}
		if _, err := rest.Call[account](t.Context(), t.HTTP(), rest.Request{URL: ref.URL + "/resets", Body: struct{}{}}); err != nil {
			return err
		}
	}
	return nil
}

// keep stores a customer's account. It is also "the account", unless that could mean somebody else's.
func keep(t *stepsdk.T, holder string, ref link) {
	accountKey.For(holder).Set(t, ref)
	if len(accountKey.Names(t)) > 1 {
		accountKey.Delete(t)
		return
	}
	accountKey.Set(t, ref)
}

func statement(t *stepsdk.T, key stepsdk.Key[link]) (account, error) {
	ref, err := key.Get(t)
	if err != nil {
		return account{}, err
	}
	return rest.Call[account](t.Context(), t.HTTP(), rest.Request{URL: ref.URL})
}

func balanceIs(t *stepsdk.T, key stepsdk.Key[link], want decimal.Decimal) error {
	a, err := statement(t, key)
	if err != nil {
		return err
	}
	if !a.Balance.Equal(want) {
		return fmt.Errorf("the balance is %s euros, not %s", a.Balance, want)
	}
	return nil
}

func credited(t *stepsdk.T, want decimal.Decimal) error {
	a, err := statement(t, accountKey)
	if err != nil {
		return err
	}
	var paid decimal.Decimal
	for _, entry := range a.Bookings {
		if entry.Kind == "refund" {
			paid = paid.Add(entry.Amount)
		}
	}
	if !paid.Equal(want) {
		return fmt.Errorf("%s euros were refunded, not %s; refunds that wait for the batch: %d", paid, want, len(a.Queue))
	}
	return nil
}

func bookingsAre(t *stepsdk.T, want stepsdk.Table) error {
	a, err := statement(t, accountKey)
	if err != nil {
		return err
	}
	got := stepsdk.Table{{"kind", "amount"}}
	for _, entry := range a.Bookings {
		got = append(got, []string{entry.Kind, entry.Amount.StringFixed(2)})
	}
	return want.Diff(got)
}
