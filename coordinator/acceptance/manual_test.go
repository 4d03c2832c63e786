//go:build unix

package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func fromCheckout(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join(testbed.Root(), name))
	require.NoError(t, err)
	return string(text)
}

func TestTheManualsFirstTeamWorksInAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	files := regexp.MustCompile("(?s)\n`([\\w/.]+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(fromCheckout(t, "docs/teams.md"), -1)
	require.Len(t, files, 4)
	for _, file := range files {
		w.write(file[1], file[2])
	}
	w.goModule("example.com/loyalty")

	w.mustRun(0, "go test .")
	assert.Regexp(t, `the card shows 80 points +loyalty`, w.mustRun(0, "stepmesh run").stdout.String())
	assert.Regexp(t, `earns \{int\} points +main.go:13`, w.mustRun(0, "stepmesh steps").stdout.String())
}
