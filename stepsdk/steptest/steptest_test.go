package steptest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func TestARunsHooksShareNoSessionWithTheScenario(t *testing.T) {
	key := stepsdk.NewKey[string]("last")
	var seen []string
	swap := func(own string) func(*stepsdk.T) error {
		return func(t *stepsdk.T) error {
			last, _ := key.Get(t)
			seen = append(seen, own+" saw "+last)
			key.Set(t, own)
			return nil
		}
	}
	team := stepsdk.NewTeam("bank")
	team.BeforeRun(swap("first"))
	team.BeforeRun(swap("second"))
	team.Step("it", swap("step"))
	team.After(swap("after"))
	team.AfterRun(swap("after run"))
	t.Run("scenario", func(t *testing.T) { steptest.New(t, team).Step("it") })
	assert.Equal(t, []string{"first saw ", "second saw first", "step saw ", "after saw step", "after run saw "}, seen)
}

func TestAStepThatIsHandedOnHasNotPassed(t *testing.T) {
	team := stepsdk.NewTeam("bank")
	team.Step("hand on {string}", func(t *stepsdk.T, sentence string) error {
		t.Mask("open-sesame")
		t.Delegate(sentence)
		return nil
	})
	s := steptest.New(t, team)
	r := s.Try(`hand on "the clerk signs"`)
	assert.Equal(t, steptest.HandedOn, r.Status)
	assert.Equal(t, "the clerk signs", r.Delegate)

	r = s.Try(`hand on "the clerk says open-sesame"`)
	assert.Equal(t, steptest.Failed, r.Status)
	assert.Contains(t, r.Message, "holds a secret")
}
