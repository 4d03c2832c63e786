package services

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEmptyLinesFillALogToo(t *testing.T) {
	dir := t.TempDir()
	file, err := os.OpenFile(filepath.Join(dir, logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer file.Close()
	l := &log{file: file, written: maxLogBytes - 40}
	l.add([]byte("old"))
	l.add(nil)
	l.add([]byte("new"))
	assert.Equal(t, "  \n  new", tail(dir, Spec{}))
}
