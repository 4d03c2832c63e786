package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func load(t *testing.T, source string) (config.Settings, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(config.FileName, []byte(source), 0o600))
	return config.Load("")
}

func TestAFileWithNoSettingsGivesTheDefaults(t *testing.T) {
	for _, source := range []string{"", "# nothing yet\n", "---\n", "parallel:\nstep-timeout:\nenv:\n"} {
		s, err := load(t, source)
		require.NoError(t, err)
		s.Site = config.Site{}
		assert.Equal(t, config.Defaults(), s, source)
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	s, err := load(t, `
paths: journeys
step-timeout: 0
max-wait: 2 days
params: {tenant: 007, rate: 1.10, country: no, day: 2026-01-02, long: 12345678901234567890123, blank: "", same: &x abc, again: *x}
services:
  orders: &orders
    command: >
      go run
      ./orders
    env: {DEBUG: true}
  returns: *orders
`)
	require.NoError(t, err)
	assert.Equal(t, config.List{"journeys"}, s.Paths)
	assert.Zero(t, s.StepTimeout)
	assert.Equal(t, config.Duration(48*time.Hour), s.MaxWait)
	assert.Equal(t, map[string]config.Parameter{
		"tenant": {Value: "007"}, "rate": {Value: "1.10"}, "country": {Value: "no"}, "day": {Value: "2026-01-02"},
		"long": {Value: "12345678901234567890123"}, "blank": {}, "same": {Value: "abc"}, "again": {Value: "abc"},
	}, s.Params)
	assert.Equal(t, config.Service{Way: config.Way{Command: "go run ./orders\n", Env: map[string]config.Text{"DEBUG": "true"}}}, s.Services["returns"])
}

func TestAnEnvironmentOverridesTheGeneralSettings(t *testing.T) {
	s, err := load(t, `
teams: [127.0.0.1:7001]
params: {tenant: acme, region: eu}
environments:
  test:
    consul: 127.0.0.1:8500
    params: {tenant: globex, key: {file: key.txt}}
`)
	require.NoError(t, err)
	site := s.SiteOf("test")
	assert.Equal(t, config.Site{Consul: "127.0.0.1:8500", TestData: map[string]config.DataSet{}, Params: map[string]config.Parameter{
		"tenant": {Value: "globex"}, "region": {Value: "eu"}, "key": {File: "key.txt"},
	}}, site)

	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "key.txt"), []byte("\uFEFFopen sesame\r\n"), 0o600))
	key, err := s.Resolve(site.Params["key"])
	require.NoError(t, err)
	assert.Equal(t, "open sesame", key.Value)
	assert.True(t, key.Secret)
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"params: " + strings.Repeat("[", 200):    "stepmesh.yaml:1:109: this is nested more than 100 deep",
		"tags: a\nparalel: 2":                    `stepmesh.yaml:2:1: unknown key "paralel"; the nearest is "parallel"`,
		"services:\n  a:\n    comand: x":         `stepmesh.yaml:3:5: unknown key "comand"; the nearest is "command"`,
		"parallel: many":                         `stepmesh.yaml:1:11: "many" is not a whole number`,
		"parallel: 2.5":                          `stepmesh.yaml:1:11: "2.5" is not a whole number`,
		"step-timeout: 30":                       `stepmesh.yaml:1:15: "30" is not a length of time`,
		"tags: @smoke":                           "stepmesh.yaml:1:7: a value that starts with @ needs quotes",
		"services:\n\ta: {}":                     "stepmesh.yaml:2: the line is indented with a tab",
		"retry: 1\nretry: 2":                     "stepmesh.yaml:2:1:",
		"retry: 1\n---\nretry: 2":                "a second document",
		"params:\n  key: {vault: x}":             "a parameter is a value, or a secret",
		"services:\n  Orders:\n    command: run": `"Orders" cannot name a service`,
		"services: {a: {command: x, needs: b}, b: {command: x, needs: a}}": "in a circle: a → b → a",
		"services: {a: {command: x, needs: c}}":                            `needs "c", which is no service`,
		"notifications: {a: {webhook: 'https://ci.example'}}":              "a webhook needs a secret",
		"tags:\u00A0x\nretry: 1":                                           "stepmesh.yaml:1: a no-break space follows the colon",
		"services:\n  orders: {}":                                          "service orders has no command",
	} {
		s, err := load(t, source)
		if err == nil {
			err = s.CheckServices()
		}
		assert.ErrorContains(t, err, want)
	}
}

func FuzzLoad(f *testing.F) {
	for _, seed := range testbed.Mutations(500, "paths: [a, b]\nparams: {k: &x 1, s: {env: E}, y: *x}\nservices:\n  a:\n    command: >\n      run\nmax-wait: 2h\n") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := load(t, source); err != nil {
			require.True(t, strings.HasPrefix(err.Error(), config.FileName), err)
		}
	})
}

func TestAFileWithNoFolderKeepsTheRecordInTheWorkingOne(t *testing.T) {
	s, err := config.Load(os.DevNull)
	require.NoError(t, err)
	assert.EqualValues(t, ".stepmesh", s.Data)
}
