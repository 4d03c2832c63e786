package services

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServiceThatHasLingeredIsMarkedAsStoppingUnlessACoordinatorHasCome(t *testing.T) {
	set, err := Hold(t.Context(), t.TempDir())
	require.NoError(t, err)
	dir := filepath.Join(set.Dir(), "shop")
	require.NoError(t, os.Mkdir(dir, 0o700))

	require.NoError(t, stopUnlessOwned(dir))
	assert.False(t, exists(dir, stopFile))

	set.Leave()
	require.NoError(t, stopUnlessOwned(dir))
	assert.True(t, exists(dir, stopFile))
}
