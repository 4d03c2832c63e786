package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// groups is the way of a scenario. No group imports one that comes after it.
var groups = []string{"source", "planning", "engine", "store", "execution", "analysis", "report", "service", "front"}

func TestImportsGoOneWay(t *testing.T) {
	const root = "github.com/stepmesh/stepmesh/coordinator/internal/"
	row := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, root), "/")
		return slices.Index(groups, name)
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, root+"...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		if paths[0]+"/" == root {
			continue
		}
		require.NotEqual(t, -1, row(paths[0]), "%s is in no group", paths[0])
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, root) {
				assert.LessOrEqual(t, row(imported), row(paths[0]), "%s imports %s", paths[0], imported)
			}
		}
	}
}

// apiServices holds the package of each service of the API.
var apiServices = []string{"accounts", "catalog", "data", "definitions", "files", "insight", "pipelines", "projects", "runs"}

func TestOnlyTheFrontImportsAServiceOfTheAPI(t *testing.T) {
	const service = "github.com/stepmesh/stepmesh/coordinator/internal/service/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, service+"...").Output()
	require.NoError(t, err)
	for _, name := range apiServices {
		require.Contains(t, string(out), service+name+" ", "there is no package %s", name)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, name := range apiServices {
			assert.NotContains(t, paths[1:], service+name, "%s imports a service; give what they share a package of its own", paths[0])
		}
	}
}
