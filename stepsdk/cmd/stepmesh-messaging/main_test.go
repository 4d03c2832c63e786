package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

func manifestOf(line string) (*registry.Manifest, error) {
	given, err := parse(strings.Fields(line))
	if err != nil {
		return nil, err
	}
	service, err := load(given)
	if err != nil {
		return nil, err
	}
	steps, err := (*glue.Team)(service.Team).Build()
	if err != nil {
		return nil, err
	}
	return steps.Manifest, nil
}

func TestSharedMarksEveryStepOfTheMapping(t *testing.T) {
	for option, want := range map[string]bool{"--shared": true, "--manifest": false} {
		m, err := manifestOf(option + " ../../messaging/testdata/mapping.yaml")
		require.NoError(t, err)
		require.NotEmpty(t, m.GetPatterns())
		for _, p := range m.GetPatterns() {
			assert.Equal(t, want, p.GetShared())
		}
	}
}

func TestATeamMayHaveOnlyCompositeSteps(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"m.yaml": "team: shop\n", "a.steps": "Step: a\n", "b,c.steps": "Step: b\n"} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	m, err := manifestOf("--steps a.steps m.yaml --steps=b,c.steps")
	require.NoError(t, err)
	assert.Len(t, m.GetStepsFiles(), 2)

	for line, want := range map[string]string{
		"m.yaml":                          "m.yaml has no steps",
		"m.yaml --steps gone.steps":       "gone.steps",
		"m.yaml --steps a.steps --shared": "--shared marks nothing",
		"m.yaml --shared=lib":             `invalid argument "lib"`,
		"m.yaml --steps a.steps b.steps":  "name one mapping file",
	} {
		_, err := manifestOf(line)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFileStatesItsVersion(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SHOP_BUILD", "7")
	require.NoError(t, os.WriteFile("a.steps", []byte("Step: a\n"), 0o600))
	for written, want := range map[string]string{"2.10": "2.10", "2.${SHOP_BUILD}": "2.7", "2.${SHOP_UNSET}": ""} {
		require.NoError(t, os.WriteFile("m.yaml", []byte("team: shop\nversion: "+written+"\n"), 0o600))
		m, err := manifestOf("--steps a.steps m.yaml")
		require.NoError(t, err)
		assert.Equal(t, want, m.GetVersion())
	}
	require.NoError(t, os.WriteFile("m.yaml", []byte("team: shop\nversion: ${SHOP_UNSET}\n"), 0o600))
	service, err := load(options{mapping: "m.yaml", steps: []string{"a.steps"}})
	require.NoError(t, err)
	_, err = service.Listen(t.Context())
	assert.EqualError(t, err, "m.yaml:2: version: the environment variable ${SHOP_UNSET} is not set")
}
