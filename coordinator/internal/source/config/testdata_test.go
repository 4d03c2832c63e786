package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func loadSets(t *testing.T, source string) (Settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return Load(path)
}

func TestAnEnvironmentsSetReplacesTheGeneralOne(t *testing.T) {
	s, err := loadSets(t, `
test-data:
  accounts: {file: a.csv, secret: pin}
  vouchers: {file: v.csv, single-use: true}
environments:
  test: {test-data: {accounts: {file: test/a.csv}}}
`)
	require.NoError(t, err)
	vouchers := DataSet{File: Text(filepath.Join(s.Dir, "v.csv")), SingleUse: true}
	assert.Equal(t, map[string]DataSet{"accounts": {File: Text(filepath.Join(s.Dir, "test", "a.csv"))}, "vouchers": vouchers}, s.SiteOf("test").TestData)
	assert.Equal(t, List{"pin"}, s.SiteOf("other").TestData["accounts"].Secret)
}

func TestSetsThatAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"test-data: {accounts: {secret: pin}}":                                                 "test data accounts has no file",
		"test-data: {Accounts: {file: a.csv}}":                                                 `"Accounts" cannot name a set of test data`,
		"test-data: {accounts: {file: a.csv, secrets: pin}}":                                   `the nearest is "secret"`,
		"test-data: {a: {file: a.csv}, b: {file: ./a.csv}}":                                    "a and b have the same file",
		"test-data: {a: {file: a.csv}}\nenvironments: {test: {test-data: {b: {file: a.csv}}}}": "environment test: test data a and b have the same file",
	} {
		_, err := loadSets(t, source)
		assert.ErrorContains(t, err, want)
	}
}
