package stepsdk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

var savings = stepsdk.NewKey[int]("savings")

func savingsBank() *stepsdk.Team {
	team := stepsdk.NewTeam("bank")
	team.Step("{string} saves {int}", func(t *stepsdk.T, who string, euros int) { savings.For(who).Set(t, euros) },
		stepsdk.Provides(savings.ForArgument(1)))
	team.Step("{int} are held for {string}", func(t *stepsdk.T, euros int, who string) error {
		held, err := savings.For(who).Get(t)
		if err == nil {
			assert.Equal(t, euros, held)
		}
		return err
	}, stepsdk.Needs(savings.ForArgument(2), savings.For("the bank")))
	return team
}

func TestEachNameHasAValueOfItsOwn(t *testing.T) {
	s := steptest.New(t, savingsBank())
	s.Step(`"J. Doe" saves 1`)
	s.Step(`"J" saves 2`)
	steptest.Set(s, savings.For("Zoë"), 3)
	s.Step(`1 are held for "J. Doe"`)
	s.Step(`3 are held for "Zoë"`)
	assert.Equal(t, 2, steptest.Get(s, stepsdk.NewKey[int]("savings.J")))
	assert.Equal(t, `the session has no key "savings.Sam"; it has "savings" for J, J. Doe, Zoë`, s.Try(`1 are held for "Sam"`).Message)
}

func TestAnEmptyNameFailsTheStep(t *testing.T) {
	for _, text := range []string{`"" saves 1`, `1 are held for ""`} {
		assert.Equal(t, `the name for session key "savings" is empty`, steptest.New(t, savingsBank()).Try(text).Message)
	}
}

func TestAKeyWithANameStaysSecret(t *testing.T) {
	for _, key := range []stepsdk.Key[string]{
		stepsdk.NewKey[string]("pin", stepsdk.Secret()).For("Noor"),
		stepsdk.NewKey[string]("pin", stepsdk.Secret()).For(""),
		stepsdk.NewKey[string]("token").For("Noor"),
	} {
		result := try(t, func(t *stepsdk.T) {
			t.Logf("it is s3cr3t-value")
			key.Set(t, "s3cr3t-value")
		})
		assert.Equal(t, []string{"it is [hidden]"}, result.Log, key.Name())
	}
}

func TestTheManifestSaysWhichArgumentNamesAKey(t *testing.T) {
	built, err := (*glue.Team)(savingsBank()).Build()
	require.NoError(t, err)
	assert.Equal(t, []string{"savings.<1>"}, built.Manifest.GetPatterns()[0].GetProvides())
	assert.Equal(t, []string{"savings.<2>", "savings.the bank"}, built.Manifest.GetPatterns()[1].GetNeeds())
}

func TestAnArgumentThatThePatternLacksStopsStartUp(t *testing.T) {
	for n, want := range map[int]string{2: "named by argument 2, and the pattern has 1", 0: "counted from 1", -1: "counted from 1"} {
		team := stepsdk.NewTeam("bank")
		team.Step("{word} saves", func(*stepsdk.T, string) {}, stepsdk.Needs(savings.ForArgument(n)))
		_, err := (*glue.Team)(team).Build()
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "key_test.go:")
	}
	team := stepsdk.NewTeam("bank")
	team.Before(func(*stepsdk.T) error { return nil }, stepsdk.Provides(savings.ForArgument(1)))
	_, err := (*glue.Team)(team).Build()
	assert.ErrorContains(t, err, "a hook has none")
}
