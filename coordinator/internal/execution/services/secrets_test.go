package services

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatAServiceWritesIsQuotedWithoutSecrets(t *testing.T) {
	t.Setenv("STEPMESH_KEY", "a made-up key that is long enough")
	spec, err := Spec{Name: "db"}.WithSecrets([]string{"declared-7"}).WithParameters(map[string]string{"db-password": "named-77"})
	require.NoError(t, err)
	set := &Set{dir: t.TempDir(), specs: []Spec{spec}}
	dir := set.of("db")
	require.NoError(t, os.Mkdir(dir, 0o700))
	const said = "tried declared-7 and named-77\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, logFile), []byte("2026-01-01T00:00:00.000000Z "+said), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, outputFile), []byte("note="+said+said), 0o600))

	assert.Equal(t, "  tried [hidden] and [hidden]", tail(dir, spec))
	reach, err := set.Reach()
	require.ErrorContains(t, err, `"tried [hidden] and [hidden]" is none of`)
	assert.Equal(t, []string{"tried [hidden] and [hidden]"}, reach.Notes)

	spec.SealedSecrets = []byte("sealed with another key")
	assert.Contains(t, tail(dir, spec), "not shown")
}
