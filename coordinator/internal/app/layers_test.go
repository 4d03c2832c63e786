package app_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers is the map in docs/architecture.md. No package imports from a row below its own.
var layers = [][]string{
	{"read", "solve", "wait", "reference", "spelling", "revise", "config", "version", "wire", "cores"},
	{"catalog", "overlap", "plan", "selection"},
	{"engine", "verdict"},
	{"record", "vault", "timers", "dispatch", "services", "faults", "tracing"},
	{"runner", "check", "owners", "diagnose", "load", "gate", "verify", "announce"},
	{"report", "notify", "schedule", "access"},
	{"app"},
	{"api", "mirror"},
	{"web"},
	{"cli"},
}

func TestImportsGoOneWay(t *testing.T) {
	const root = "github.com/stepmesh/stepmesh/coordinator/internal/"
	row := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, root), "/")
		return slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) })
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, root+"...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		require.NotEqual(t, -1, row(paths[0]), "%s is in no layer", paths[0])
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, root) {
				assert.LessOrEqual(t, row(imported), row(paths[0]), "%s imports %s", paths[0], imported)
			}
		}
	}
}
