package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func newScenario(t *testing.T) *steptest.Scenario {
	component, err := start()
	require.NoError(t, err)
	t.Cleanup(component.Close)
	return steptest.New(t, newTeam(component.URL))
}

func TestANewAccountShowsItsDeposit(t *testing.T) {
	s := newScenario(t)
	opening := s.Step("Noor has an account with 100.10 euros")
	s.Step("the balance is 100.1 euros")
	s.Step("the bookings are:", stepsdk.Table{{"kind", "amount"}, {"deposit", "100.10"}})

	assert.NotContains(t, opening.Calls[0].Response, steptest.Get(s, tokenKey.For("Noor")))
}

func TestAWrongBalanceFails(t *testing.T) {
	s := newScenario(t)
	s.Step("Noor has an account with 100 euros")
	assert.Equal(t, "the balance is 100 euros, not 99.99", s.Try("the balance is 99.99 euros").Message)
}

func TestWithTwoCustomersAStepMustSayWhoseBalanceItMeans(t *testing.T) {
	s := newScenario(t)
	s.Step("Noor has an account with 100 euros")
	s.Step("Sam has an account with 50 euros")
	s.Step("Noor's balance is 100 euros")
	s.Step("Sam's balance is 50 euros")
	assert.Equal(t, `the session has no key "account"; it has "account" for Noor, Sam`, s.Try("the balance is 50 euros").Message)
}

func TestAPreparedAccountNeedsItsPIN(t *testing.T) {
	s := newScenario(t)
	assert.Contains(t, s.Try("Noor signs in to account DE00100000000000000001 with PIN 471108").Message, "the account or its PIN is wrong")
	s.Step("Noor signs in to account DE00100000000000000001 with PIN 00471108")
	s.Step("the balance is 500 euros")
}
