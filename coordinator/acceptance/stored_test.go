//go:build unix

package acceptance

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

var storedName = flag.String("stored.write", "", "store a record of this version under that name, for later versions to open")

const storedFeature = `Feature: Stored
  Scenario: One has failed
    Given alpha fails with no stock
  Scenario: One waits
    Given alpha stores order as 42
    And alpha hides the parameter pin, reversed, as code
    And alpha books before
    When after 3 seconds alpha books after
    Then alpha reads order
    And alpha reads code
`

// TestStoreARecord makes the files in testdata. Those of a release are never made again.
func TestStoreARecord(t *testing.T) {
	if *storedName == "" {
		t.Skip("only with -stored.write")
	}
	w := newWorld(t)
	w.env = append(w.env, "PIN=open sesame")
	w.shared("params: {pin: {env: PIN}}", "alpha")
	w.write("stored.feature", storedFeature)
	w.mustRun(0, "stepmesh push stored.feature")
	w.must("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": object{"name": "all"}})
	w.mustRun(0, "stepmesh run --definition all --detach")
	w.await("a scenario waits", func() bool {
		return w.must("ada", "RunService/GetRun", object{"run": 1}).number("summary.progress.waiting") == 1
	})
	w.stopServer()
	stored, err := filepath.Abs(filepath.Join("testdata", *storedName))
	require.NoError(t, err)
	w.mustRun(0, "stepmesh backup --data server "+stored+".backup")
	w.mustRun(0, "cp server/stepmesh.db "+stored+".db")
}

func TestWhatEarlierVersionsStoredOpensAndFinishes(t *testing.T) {
	t.Parallel()
	databases, _ := filepath.Glob(filepath.Join(testbed.Root(), "coordinator", "acceptance", "testdata", "*.db"))
	require.NotEmpty(t, databases)
	for _, database := range databases {
		t.Run(filepath.Base(database), func(t *testing.T) {
			w := newWorld(t)
			stored, err := os.ReadFile(database)
			require.NoError(t, err)
			w.write("server/stepmesh.db", string(stored))
			w.finishStored("")
		})
		backup := strings.TrimSuffix(database, ".db") + ".backup"
		t.Run(filepath.Base(backup), func(t *testing.T) {
			flags := " --database '" + testbed.StartPostgreSQL(t).NewDatabase(t) + "'"
			w := newWorld(t)
			w.mustRun(0, "stepmesh restore --continue "+backup+flags)
			w.finishStored(flags)
		})
	}
}

func (w *world) finishStored(flags string) {
	w.probe("alpha")
	w.vars["server"] = "http://127.0.0.1:" + strconv.Itoa(testbed.FixedPorts(w.t, 1))
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>]"))
	w.startServer(flags)
	w.vars["ada"] = w.must("", "AccountService/SignIn", object{"name": "ada", "password": password}).text("secret")
	w.env = append(w.env, "STEPMESH_TOKEN="+w.vars["ada"])

	shown := w.mustRun(1, "stepmesh follow 1 --server <server>").stdout.String()
	assert.Contains(w.t, shown, "no stock")
	assert.Contains(w.t, shown, "2 scenarios (1 passed, 1 failed)")
	assert.Equal(w.t, []string{"alpha books after", "alpha reads 42", `alpha reads "emases nepo"`}, w.entries())
	assert.Equal(w.t, storedFeature, w.must("ada", "FileService/GetFile", object{"project": "shop", "path": "stored.feature"}).text("text"))
	assert.Len(w.t, w.must("ada", "DefinitionService/ListDefinitions", object{"project": "shop"}).list("definitions"), 1)
}
