package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWaitsInTheAuthorsLanguage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	const dutch = "# language: nl\nFunctionaliteit: F\nScenario: S\n"
	w.write("long.feature", dutch+"Als na 2 dagen alpha books een\nEn om 18.30 uur alpha books twee\n")
	shown := w.mustRun(0, "stepmesh run long.feature --dry-run --team <alpha>").stdout.String()
	assert.Contains(t, shown, "waits 2d\n")
	assert.Contains(t, shown, "waits until 18:30\n")

	w.write("short.feature", dutch+"Als na 0,1 seconde alpha books een\n")
	w.mustRun(0, "stepmesh check short.feature --team <alpha>")
	w.mustRun(0, "stepmesh run short.feature --team <alpha>")

	w.write("mixed.feature", "Feature: F\nScenario: S\nWhen after 2 dagen alpha books drie\n")
	assert.Contains(t, w.mustRun(2, "stepmesh run mixed.feature --team <alpha>").stderr.String(), "is a wait in Dutch")
	assert.Equal(t, []string{"alpha books een"}, w.entries())
}
