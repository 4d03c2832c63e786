package selection_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const own = `Feature:
Scenario: plain
* it pays
@smoke
Scenario: smoke
* it pays
@smoke @wipe
Scenario: wipe
* it pays
@wipe @slow
Scenario: slow wipe
* it is not written yet
@wipe
Scenario: mail
* it mails
`

func withSuite(team, step string, suite *stepv1.OwnSuite, leftOut bool) *stepv1.Manifest {
	m := catalogtest.Manifest(team, step)
	suite.Source = "behave.ini"
	suite.Files = []*stepv1.FeatureFile{{Sha256: fmt.Sprintf("%x", sha256.Sum256([]byte(own))), LeftOut: leftOut}}
	m.OwnSuite = suite
	return m
}

func TestATeamsOwnRunnerLeavesScenariosOutOfItsOwnFiles(t *testing.T) {
	for _, c := range []struct {
		suite   *stepv1.OwnSuite
		leftOut bool
		filter  selection.Filter
		lines   []int
		want    string
		omitted uint32
	}{
		{suite: &stepv1.OwnSuite{Tags: "not @wipe"}, want: "plain,smoke,mail", omitted: 2},
		{suite: &stepv1.OwnSuite{Tags: "not @wipe"}, filter: selection.Filter{Tags: []string{"@smoke"}}, want: "smoke", omitted: 1},
		{suite: &stepv1.OwnSuite{Tags: "not @wipe"}, filter: selection.Filter{Tags: []string{"@smoke or not @wipe"}}, want: "plain,smoke", omitted: 1},
		{suite: &stepv1.OwnSuite{Tags: "not @wipe"}, filter: selection.Filter{Names: []string{"wipe|plain"}}, want: "plain", omitted: 2},
		{suite: &stepv1.OwnSuite{Tags: "not @wipe"}, lines: []int{2, 8}, want: "plain", omitted: 1},
		{suite: &stepv1.OwnSuite{Tags: "not (@wipe or @slow)"}, filter: selection.Filter{Tags: []string{"@wipe"}}, want: "wipe,mail", omitted: 1},
		{suite: &stepv1.OwnSuite{Tags: "@smoke"}, want: "smoke,wipe,mail", omitted: 2},
		{suite: &stepv1.OwnSuite{Tags: "@smoke"}, filter: selection.Filter{Tags: []string{"not @smoke"}}, want: "plain,slow wipe,mail"},
		{suite: &stepv1.OwnSuite{Names: []string{"^s"}}, want: "smoke,slow wipe,mail", omitted: 2},
		{suite: &stepv1.OwnSuite{Names: []string{"^s"}}, filter: selection.Filter{Names: []string{"plain"}}, want: "plain"},
		{suite: &stepv1.OwnSuite{}, leftOut: true, want: "mail", omitted: 4},
		{suite: &stepv1.OwnSuite{}, leftOut: true, lines: []int{2}, want: "plain"},
	} {
		teams := catalogtest.New(withSuite("bank", "it pays", c.suite, c.leftOut), catalogtest.Manifest("post", "it mails"))
		file := selection.File{URI: "any/name.feature", Text: strings.ReplaceAll(own, "\n", "\r\n"), Lines: c.lines}
		chosen, err := choose(t, c.filter, file).Against(teams)
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(names(chosen), ","), "%v %v", c.suite, c.filter)
		var omitted uint32
		for _, o := range chosen.Omitted {
			omitted += o.Scenarios
		}
		assert.Equal(t, c.omitted, omitted, "%v %v", c.suite, c.filter)
	}
}

func TestAnotherScenarioWithSuchATagIsRefusedAndNeverDropped(t *testing.T) {
	teams := catalogtest.New(withSuite("bank", "it pays", &stepv1.OwnSuite{Tags: "@smoke and not @wipe"}, false), catalogtest.Manifest("post", "it mails"))
	journey := selection.File{URI: "journey.feature", Text: own + "# not the team's\n"}
	_, err := choose(t, selection.Filter{}, journey).Against(teams)
	require.ErrorContains(t, err, `journey.feature:8: the scenario "wipe" has the tag @wipe and a step of team bank, whose behave.ini`)
	assert.NotContains(t, err.Error(), "\n")

	chosen, err := choose(t, selection.Filter{Tags: []string{"@wipe or not @wipe"}}, journey).Against(teams)
	require.NoError(t, err)
	assert.Len(t, chosen.Scenarios, 5)

	composed := choose(t, selection.Filter{}, selection.File{URI: "a.feature", Text: "Feature:\nScenario: s\n* all is new"},
		selection.File{URI: "a.steps", Text: "@wipe\nStep: all is new\n* it pays"})
	_, err = composed.Against(teams)
	assert.ErrorContains(t, err, "has the tag @wipe")
}

func TestASelectionThatIsAllLeftOutIsRefusedUnlessItIsARerun(t *testing.T) {
	teams := catalogtest.New(withSuite("bank", "it pays", &stepv1.OwnSuite{Tags: "not @wipe"}, false))
	chosen := choose(t, selection.Filter{}, selection.File{URI: "a.feature", Text: own, Lines: []int{8}})
	_, err := chosen.Against(teams)
	require.ErrorContains(t, err, "behave.ini of team bank leaves out every scenario")
	chosen.Rerun = true
	chosen, err = chosen.Against(teams)
	require.NoError(t, err)
	assert.Equal(t, []string{"wipe"}, names(chosen))
}

func TestShardsDealAlikeWhetherOrNotTheyKnowTheTeam(t *testing.T) {
	teams := catalogtest.New(withSuite("bank", "it pays", &stepv1.OwnSuite{Tags: "@smoke"}, false), catalogtest.Manifest("post", "it mails"))
	chosen, err := choose(t, selection.Filter{Shard: "1/2"}, selection.File{URI: "a.feature", Text: own}).Against(teams)
	require.NoError(t, err)
	assert.Equal(t, []string{"wipe", "mail"}, names(chosen))
}
