package selection

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTooManyBytesLeaveNoFileToParse(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.feature", "b.feature", "c.feature"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("Feature: f"), 0o600))
	}
	r := &reader{positions: map[string]int{}, bytes: MaxTotalBytes - 15}
	assert.EqualError(t, r.add(dir), "the files come to more than 256 MiB; split them into several runs")
	assert.NoError(t, r.add(filepath.Join(dir, "a.feature")), "it is said once")
	assert.Empty(t, r.files)
}
