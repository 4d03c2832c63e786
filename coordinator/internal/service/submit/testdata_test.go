package submit

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestARunStartsOnlyIfItsEnvironmentHasItsRows(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(config.FileName, []byte("environments: {test: {test-data: {accounts: {file: a.csv}}}}"), 0o600))
	require.NoError(t, os.WriteFile("a.csv", []byte("account;country\n007;DE\n"), 0o600))
	settings, err := config.Load("")
	require.NoError(t, err)
	const feature = "Feature:\nScenario:\n* Stepmesh lends debtor from accounts with:\n| country | ${param.land} |\n"
	start := func(environment, land string) error {
		request, err := NewRequest(&apiv1.Settings{Environment: environment, Parameters: map[string]*stepv1.Parameter{"land": {Value: land}}}, settings)
		require.NoError(t, err)
		request.Selection, err = selection.Select([]selection.File{{URI: "a.feature", Text: feature}}, selection.Filter{})
		require.NoError(t, err)
		_, err = request.Plan(catalogtest.New(catalogtest.Manifest("bank")), time.Now(), func(string) {})
		return err
	}
	require.NoError(t, start("test", "DE"))
	require.EqualError(t, start("test", "NL"), `a.feature:3: no row of accounts has country "NL". The nearest rows in a.csv: 007 (line 2) has country "DE".`)
	assert.ErrorContains(t, start("other", "DE"), "a.feature:3: environment other has no test data")
}
