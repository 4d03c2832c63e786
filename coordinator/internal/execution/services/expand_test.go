package services

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// added notes a service that has this env and needs a database, and starts neither.
func added(t *testing.T, app Spec, env map[string]string) (*Set, error) {
	t.Setenv("STEPMESH_KEY", "a key of more than twenty-four characters")
	t.Setenv("REGION", "north")
	t.Setenv("STEPMESH_PORT_OUTER", "1")
	set, err := Hold(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(set.Leave)
	app.Name = "app"
	app.Needs = []string{"db"}
	app, err = app.WithEnv(env).WithParameters(map[string]string{"db-password": "hunter-two", "note": "${REGION}"})
	require.NoError(t, err)
	db := Spec{Name: "db", Ports: []string{"admin"}}.WithEnv(map[string]string{"STEPMESH_PORT": "5432", "STEPMESH_PORT_DB_ADMIN": "5433"})
	return set, set.add([]Spec{app, db})
}

func TestEnvExpandsVariablesAndKeepsOtherDollars(t *testing.T) {
	for written, want := range map[string]string{
		"db:$STEPMESH_PORT_DB/x":          "db:5432/x",
		"p$STEPMESH_PORT_DB_ADMIN":        "p5433",
		"a${STEPMESH_PORT_DB}0":           "a54320",
		"$REGION/${REGION}/$PLAIN":        "north/north/plain",
		"$STEPMESH_PARAM_NOTE":            "${REGION}",
		"$STEPMESH_PARAM_DB_PASSWORD":     "hunter-two",
		"$$REGION $${X:-y} $$STEPMESH_NO": "$REGION ${X:-y} $STEPMESH_NO",
		"pa$$w0rd$x PA$$WORD Pa$REGION $": "pa$$w0rd$x PA$$WORD Pa$REGION $",
		"$2b$10$ABCDEF $Secret ${a.b}":    "$2b$10$ABCDEF $Secret ${a.b}",
	} {
		set, err := added(t, Spec{}, map[string]string{"VALUE": written, "PLAIN": "plain"})
		require.NoError(t, err, written)
		variables, err := set.Specs()[0].variables()
		require.NoError(t, err)
		assert.Equal(t, want, variables["VALUE"])
		assert.Equal(t, "${REGION}", variables["STEPMESH_PARAM_NOTE"])
		stored, err := os.ReadFile(filepath.Join(set.of("app"), specFile))
		require.NoError(t, err)
		assert.NotContains(t, string(stored), "hunter-two")
	}
}

func TestEnvExtendsAnInheritedVariable(t *testing.T) {
	set, err := added(t, Spec{}, map[string]string{"REGION": "far-$REGION"})
	require.NoError(t, err)
	variables, err := set.Specs()[0].variables()
	require.NoError(t, err)
	assert.Equal(t, "far-north", variables["REGION"])
}

func TestAVariableThatIsNotSetIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		"$STEPMESH_PORT_BD":    "uses STEPMESH_PORT_BD, which is not set. A service gets its own ports and those of its needs: STEPMESH_PORT, STEPMESH_PORT_DB, STEPMESH_PORT_DB_ADMIN",
		"$STEPMESH_PORT_OUTER": "uses STEPMESH_PORT_OUTER, which is not set",
		"${NOWHERE}":           "uses NOWHERE, which is not set for this service. Set it, or write $${NOWHERE}",
		"$NOWHERE":             "has a $ and a word in capitals",
		"$STEPMESH_KEY":        "uses STEPMESH_KEY, which is not set for this service",
		"${REGION:-south}":     "has a form of ${…} that only a shell reads",
		"$OTHER":               "uses OTHER, which has variables itself",
	} {
		set, err := added(t, Spec{}, map[string]string{"VALUE": written, "OTHER": "$REGION"})
		require.ErrorContains(t, err, "service app: VALUE in its env "+want)
		assert.Empty(t, set.Specs())
	}
	for _, app := range []Spec{{Ready: "http://127.0.0.1:$STEPMESH_PORT_BD/"}, {Address: "127.0.0.1:${STEPMESH_PORT_BD}"}} {
		_, err := added(t, app, nil)
		require.ErrorContains(t, err, "service app: its ready or address uses STEPMESH_PORT_BD, which is not set")
	}
}
