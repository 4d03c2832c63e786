package main

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// link is all that the steps need of another team's resource.
type link struct {
	URL string `json:"url"`
}

var (
	decisionKey = stepsdk.NewKey[decision]("return")
	// A step of orders sets this.
	orderKey = stepsdk.NewKey[link]("order")
)

type condition string

func newTeam(component string) *stepsdk.Team {
	team := stepsdk.NewTeam("returns", stepsdk.Contact("#returns"), stepsdk.Version(version))
	stepsdk.ParameterType(team, "condition", "unworn|worn", func(text ...string) (condition, error) { return condition(text[0]), nil })
	team.Step("the shoes come back {condition}, {duration} old", func(t *stepsdk.T, state condition, age time.Duration) error {
		return sendBack(t, component, orderKey, state, age)
	}, stepsdk.Needs(orderKey), stepsdk.Provides(decisionKey), stepsdk.Examples("the shoes come back worn, 2 weeks old"),
		stepsdk.Description("Returns the order's shoes. Within 30 days, unworn ones are refunded in full and worn ones by half."))
	team.Step("{word} returns the shoes {condition}, {duration} old", func(t *stepsdk.T, who string, state condition, age time.Duration) error {
		return sendBack(t, component, orderKey.For(who), state, age)
	}, stepsdk.Needs(orderKey.ForArgument(1)), stepsdk.Provides(decisionKey), stepsdk.Examples("Noor returns the shoes unworn, 5 days old"))
	team.Step(`^the return is (accepted|refused)$`, returnIs, stepsdk.Repeatable(), stepsdk.Needs(decisionKey),
		stepsdk.Description("Looks at the latest return."))
	return team
}

func sendBack(t *stepsdk.T, component string, key stepsdk.Key[link], state condition, age time.Duration) error {
	order, err := key.Get(t)
	if err != nil {
		return err
	}
	outcome, err := rest.Call[decision](t.Context(), t.HTTP(), rest.Request{
		URL: component + "/returns", Body: parcel{order.URL, string(state), int(age.Hours() / 24)}, IdempotencyKey: t.ExecutionID(),
	})
	if err != nil {
		return err
	}
	decisionKey.Set(t, outcome)
	return nil
}

func returnIs(t *stepsdk.T, verdict string) {
	outcome, err := decisionKey.Get(t)
	require.NoError(t, err)
	require.Equal(t, verdict == "accepted", outcome.Accepted, "whether the return is accepted")
}
