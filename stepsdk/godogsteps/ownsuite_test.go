package godogsteps_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cucumber/godog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/tags"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/godogsteps"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

func publishedSuite(options godog.Options) (*stepv1.OwnSuite, error) {
	team := stepsdk.NewTeam("bank")
	godogsteps.Mount(team, func(sc *godog.ScenarioContext) { sc.Step("^it$", func() {}) }, godogsteps.OwnSuite(options))
	steps, err := (*glue.Team)(team).Build()
	if err != nil {
		return nil, err
	}
	return steps.Manifest.GetOwnSuite(), nil
}

func TestThePublishedTagsSelectWhatGodogRuns(t *testing.T) {
	for _, filter := range []string{"@a", "a", "~@a", "~a && ~b", "@a,@b && ~@c(1)", " @a , ~@b ", "@c(1)"} {
		for _, has := range []string{"", "@a", "@b", "@a @b", "@a @c(1)"} {
			feature := godog.Feature{Name: "f", Contents: []byte("Feature: F\n" + has + "\nScenario: S\nGiven it\n")}
			options := godog.Options{Tags: filter, FeatureContents: []godog.Feature{feature}, Format: "progress", Output: io.Discard}
			suite, err := publishedSuite(options)
			require.NoError(t, err)
			expression, err := tags.Parse(suite.GetTags())
			require.NoError(t, err)

			ran := false
			initialize := func(sc *godog.ScenarioContext) { sc.Step("^it$", func() { ran = true }) }
			require.Zero(t, godog.TestSuite{ScenarioInitializer: initialize, Options: &options}.Run())
			assert.Equal(t, ran, expression.Matches(strings.Fields(has)), "%q on %q", filter, has)
		}
	}
}

func TestOwnFeatureFilesAreKnownHoweverTheyWereSaved(t *testing.T) {
	files := fstest.MapFS{
		"features/pay/a.feature": {Data: []byte("\uFEFFFeature: Zoë\r\n")},
		"features/notes.txt":     {Data: []byte("notes")},
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	t.Chdir(dir)
	for _, options := range []godog.Options{
		{}, {FS: files}, {Paths: []string{"."}}, {Paths: []string{dir + "/features/"}}, {Paths: []string{"./features/pay/a.feature:3"}},
	} {
		options.Tags = "~@wip"
		suite, err := publishedSuite(options)
		require.NoError(t, err)
		require.Len(t, suite.GetFiles(), 1)
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte("Feature: Zoë\n"))), suite.GetFiles()[0].GetSha256())
	}
}

func TestOptionsWithNoTagsPublishNoSuite(t *testing.T) {
	suite, err := publishedSuite(godog.Options{Paths: []string{"nowhere"}})
	require.NoError(t, err)
	assert.Nil(t, suite)
}

func TestAFilterThatCannotBePassedOnStopsStartUp(t *testing.T) {
	for message, options := range map[string]godog.Options{
		`"not @wip" is not in godog's syntax`:  {Tags: "not @wip"},
		`"@a &&" is not in godog's syntax`:     {Tags: "@a &&"},
		"reading the feature files in nowhere": {Tags: "@a", Paths: []string{"nowhere"}},
		"has no feature file":                  {Tags: "@a", Paths: []string{t.TempDir()}},
	} {
		_, err := publishedSuite(options)
		assert.ErrorContains(t, err, message)
	}
}
