package environments

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

const configuration = `
services:
  bank: {command: ./bank, ways: {mock: {command: ./mock}}}
params: {tenant: acme}
environments:
  test: {consul: "127.0.0.1:8501", projects: [shop]}
  own: {up: ./up}
`

func configured(t *testing.T) config.Settings {
	t.Setenv("CONSUL_HTTP_ADDR", "")
	file := filepath.Join(t.TempDir(), config.FileName)
	require.NoError(t, os.WriteFile(file, []byte(configuration), 0o600))
	settings, err := config.Load(file)
	require.NoError(t, err)
	return settings
}

func TestWhereTheTeamsOfASiteAre(t *testing.T) {
	const variable, flag = "127.0.0.1:8502", "127.0.0.1:8503"
	for name, c := range map[string]struct {
		environment, variable string
		options               Options
		consul                string
		started               []string
		warns                 bool
	}{
		"the file's services":                 {started: []string{"bank"}},
		"the variable turns them off, loudly": {variable: variable, consul: variable, warns: true},
		"the flag turns them off":             {variable: variable, options: Options{GivenConsul: new(flag)}, consul: flag},
		"an empty flag turns them on again":   {variable: variable, options: Options{GivenConsul: new("")}, started: []string{"bank"}},
		"no services":                         {options: Options{NoServices: true}},
		"an environment's own Consul wins":    {environment: "test", variable: variable, consul: "127.0.0.1:8501"},
		"the flag wins over the chosen one's": {environment: "test", options: Options{GivenConsul: new(flag)}, consul: flag},
		"an up command ignores the variable":  {environment: "own", variable: variable, started: []string{"environment own"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Settings = configured(t)
			c.options.Env = cmp.Or(config.Text(c.environment), c.options.Env)
			t.Setenv("CONSUL_HTTP_ADDR", c.variable)
			warned := false
			site, err := c.options.Site(func(string) { warned = true })
			require.NoError(t, err)
			assert.Equal(t, c.consul, site.Consul)
			assert.Equal(t, c.started, titles(site.Environment, site.Services))
			assert.Equal(t, c.warns, warned)
			assert.Equal(t, map[string]string{"tenant": "acme"}, site.Parameters)
		})
	}
}

func TestTheFlagLeavesOtherEnvironmentsTheirOwnTeams(t *testing.T) {
	sites, err := Options{Settings: configured(t), GivenConsul: new("127.0.0.1:8503")}.Sites(Logged)
	require.NoError(t, err)
	consuls := map[string]string{}
	for _, site := range sites {
		consuls[site.Environment] = site.Consul
	}
	assert.Equal(t, map[string]string{"default": "127.0.0.1:8503", "own": "", "test": "127.0.0.1:8501"}, consuls)
}

func TestSitesThatCannotWorkAreRefused(t *testing.T) {
	settings := configured(t)
	_, err := Options{Settings: settings, NoServices: true, ChoosesWays: true}.Site(Logged)
	assert.ErrorContains(t, err, "this environment starts none")
	settings.Database = "postgres://127.0.0.1/stepmesh"
	_, err = Options{Settings: settings}.Sites(Logged)
	assert.ErrorContains(t, err, "cannot share the configuration's services")
}

func TestAReservedEnvironmentIsOnlyForItsProjects(t *testing.T) {
	rules := NewRules(configured(t))
	assert.NoError(t, rules.CheckUse("shop", "test"))
	assert.NoError(t, rules.CheckUse("other", ""))
	assert.ErrorIs(t, rules.CheckUse("other", "test"), ErrReserved)
	assert.ErrorIs(t, rules.CheckUse("shop", "live"), ErrUnknown)
	assert.EqualError(t, rules.CheckUse("shop", "live"), `this coordinator has no environment "live"; it has default, own, test`)
}
