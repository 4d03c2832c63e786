package config

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/internal/testbed/schematest"
)

func TestTheSchemaDescribesEveryKeyAndNoOther(t *testing.T) {
	described := schematest.Load(t, testbed.Root(), "stepmesh.json").Keys()
	assert.ElementsMatch(t, schematest.KeysOf("", reflect.TypeFor[Settings]()), slices.Collect(maps.Keys(described)))
	for key, description := range described {
		assert.NotEmpty(t, description, key)
	}
}

func TestTheSchemaTakesEveryConfigurationInTheCheckout(t *testing.T) {
	schema := schematest.Load(t, testbed.Root(), "stepmesh.json")
	var checked []string
	for name, texts := range schematest.Texts(t, testbed.Root()) {
		for _, source := range texts {
			if path.Base(name) == FileName || decode(name, source, &Settings{}) == nil {
				assert.NoError(t, schema.Validate(source), name)
				checked = append(checked, name)
			}
		}
	}
	assert.Subset(t, checked, []string{FileName, "examples/mortgage/stepmesh.yaml", "docs/services.md"})
}

func TestTheSchemaAndTheCodeAgreeOnValues(t *testing.T) {
	schema := schematest.Load(t, testbed.Root(), "stepmesh.json")
	for source, valid := range map[string]bool{
		"paths: features":                  true,
		"params: {n: 7, key: {env: KEY}}":  true,
		"step-timeout: 0":                  true,
		"step-timeout: an hour":            true,
		"environments:\n  test:":           true,
		"parallel: 10000":                  true,
		"parallel: 10001":                  false,
		"parallel: 2.5":                    false,
		"retry: 101":                       false,
		"copies: 65":                       false,
		"paralel: 2":                       false,
		"step-timeout: 30":                 false,
		"params: {key: {env: A, file: b}}": false,
		"links: {logs: logs.example}":      false,
		"test-data: {a: {file: a.csv, secret: pin, single-use: true}}": true,
		"test-data: {a: {file: a.csv, secrets: [pin]}}":                false,
		"calendar: {holidays: [2027-01-01], moments: {close: 18:00}}":  true,
		"calendar: {working-days: []}":                                 false,
		"services: {a: {comand: x}}":                                   false,
		"services: {a: {env: [A=b]}}":                                  false,
	} {
		settings := Defaults()
		read := decode(FileName, source, &settings) == nil && settings.Check() == nil
		assert.Equal(t, valid, read, "the code, on %s", source)
		assert.Equal(t, valid, schema.Validate(source) == nil, "the schema, on %s", source)
	}
}
