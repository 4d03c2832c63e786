//go:build unix

package acceptance

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommandsLookAtAFolderOfCompositeSteps(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>]\n"))
	w.write("features/a.steps", "Step: a trip to {city:word}\n  Given alpha books <city>\n")
	assert.Contains(t, w.mustRun(0, "stepmesh check --strict").String(), "0 errors, 0 warnings")
	assert.Contains(t, w.mustRun(0, "stepmesh steps a trip to Rome").String(), "this project\n  a trip to {city:word}  features/a.steps:1\n      composite\n")
	owners := w.mustRun(0, "stepmesh owners").String()
	assert.Regexp(t, `alpha books .* 1 composite step`, owners)
	assert.Regexp(t, `a trip to {city:word} \(composite\) .* unused`, owners)
	assert.NotContains(t, w.mustRun(0, "stepmesh owners --format mermaid").String(), "this project")

	w.write("features/b.steps", "Step: round and round\n  Given round and round\n")
	assert.Contains(t, w.mustRun(1, "stepmesh check").String(), "features/b.steps:1: error: the composite step cannot be used: it uses itself")
}

func TestAProjectsCompositeStepsStayInThatProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("features/a.steps", "Step: a private trip\n  Given alpha books privately\n")
	assert.Contains(t, w.mustRun(0, "stepmesh steps trip").String(), "a private trip")
	assert.NotContains(t, w.mustRun(0, "stepmesh steps --stored trip").String(), "a private trip")
	w.mustRun(0, "stepmesh push")
	assert.Contains(t, w.mustRun(0, "stepmesh steps --stored trip").String(), "a private trip")
	w.must("ada", "ProjectService/CreateProject", object{"name": "other"})
	w.addUser("tess")
	w.must("ada", "AccountService/SetTeamPerson", object{"team": "alpha", "user": "tess"})

	file := object{"path": "a.feature", "text": "Feature: f\nScenario: s\n* a private trip\n"}
	review := w.must("ada", "CatalogService/ReviewFile", object{"project": "shop", "file": file})
	assert.Equal(t, "features/a.steps:1", review.list("lines")[0].list("owners")[0].text("place"))
	review = w.must("ada", "CatalogService/ReviewFile", object{"project": "other", "file": file})
	assert.Equal(t, "undefined", review.list("lines")[0].list("findings")[0].text("kind"))
	assert.NotContains(t, w.must("ada", "CatalogService/ListSteps", object{"project": "other"}).String(), "private")
	for method, request := range map[string]object{"ListSteps": {"project": "shop"}, "ReviewFile": {"project": "shop", "file": file}} {
		code, _ := w.call("tess", "CatalogService/"+method, request)
		assert.Equal(t, "not_found", code, method)
	}
	_, page := w.send("ada", http.MethodGet, "/steps?project=shop", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(page), "a private trip")
	_, page = w.send("tess", http.MethodGet, "/teams/alpha", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(page), "in 1 composite step")
	assert.NotContains(t, w.must("tess", "CatalogService/GetOwners", nil).String(), "private")

	emptied := object{"candidate": object{"team": "alpha"}}
	shown := w.must("ada", "CatalogService/Check", emptied).list("findings.findings")
	require.Len(t, shown, 1)
	assert.Equal(t, "removed shop:features/a.steps", shown[0].text("kind")+" "+shown[0].text("file"))
	hidden := w.must("tess", "CatalogService/Check", emptied).list("findings.findings")
	require.Len(t, hidden, 1)
	assert.Equal(t, "error", hidden[0].text("severity"))
	assert.Equal(t, 1, hidden[0].number("otherComposites"))
	assert.NotContains(t, hidden[0].String(), "private")
}
