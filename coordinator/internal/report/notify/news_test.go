package notify

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var webhook = config.Parameter{Value: "https://ci.example"}

// finished returns the news of a run of the teams bank and shop.
func finished(failures ...*apiv1.Failure) News {
	return News{
		Summary: &apiv1.RunSummary{
			Run:      &recordv1.Run{Id: 7, Project: "sales", Environment: "test", Finished: &timestamppb.Timestamp{Seconds: 1}},
			Progress: &apiv1.Progress{Failed: len(failures) > 0},
			Url:      "https://mesh.example/runs/7",
		},
		Failures: failures,
		Teams:    []string{"bank", "shop"},
	}
}

func failureOf(team string) *apiv1.Failure {
	return &apiv1.Failure{Team: team, Status: recordv1.Status_STATUS_FAILED, Step: "it pays", Cause: team, Ordinal: 3}
}

func TestWhoIsToldOfWhat(t *testing.T) {
	failed := finished(failureOf("bank"))
	recovered := finished()
	recovered.Recovered = failed.Failures
	partly := finished(failureOf("shop"))
	partly.Recovered = failed.Failures
	leftOut := finished(failureOf("shop"))
	leftOut.Recovered = failed.Failures
	leftOut.Summary.Run.LeftOut = []string{"a.feature:3"}
	inComponent := finished(failureOf("bank"))
	inComponent.Failures[0].Service = "shop"
	quarantined := finished(failureOf("bank"))
	quarantined.Failures[0].Quarantined = true
	quarantined.Summary.Progress.Failed = false
	trial := finished(failureOf("bank"))
	trial.Summary.Run.Trial = true
	always := config.List{"finish"}

	for name, c := range map[string]struct {
		news   News
		target config.Target
		want   string
	}{
		"a failure":                          {failed, config.Target{}, "run.failed"},
		"a recovery":                         {recovered, config.Target{}, "run.recovered"},
		"a pass":                             {finished(), config.Target{}, ""},
		"a pass, on finish":                  {finished(), config.Target{On: always}, "run.finished"},
		"a failure, on finish":               {failed, config.Target{On: always}, "run.failed"},
		"a failure, on recovery":             {failed, config.Target{On: config.List{"recovery"}}, ""},
		"the team's failure":                 {failed, config.Target{Team: "bank"}, "run.failed"},
		"another team's failure":             {failed, config.Target{Team: "shop"}, ""},
		"a failure in the team's component":  {inComponent, config.Target{Team: "shop"}, "run.failed"},
		"a team that took no part":           {failed, config.Target{Team: "post", On: always}, ""},
		"a team recovers while others fail":  {partly, config.Target{Team: "bank"}, "run.recovered"},
		"no recovery if scenarios are short": {leftOut, config.Target{Team: "bank"}, ""},
		"a quarantined failure":              {quarantined, config.Target{}, ""},
		"a trial":                            {trial, config.Target{On: always}, ""},
		"its project and environment":        {failed, config.Target{Projects: config.List{"sales"}, Environments: config.List{"test"}}, "run.failed"},
		"another project":                    {failed, config.Target{Projects: config.List{"other"}}, ""},
		"another environment":                {failed, config.Target{Environments: config.List{"other"}}, ""},
		"another definition":                 {failed, config.Target{Definitions: config.List{"other"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.target.Webhook = webhook
			body, err := c.news.Body(c.target)
			require.NoError(t, err)
			if c.want == "" {
				assert.Nil(t, body)
				return
			}
			var told event
			require.NoError(t, json.Unmarshal(body, &told))
			assert.Equal(t, c.want, told.Type)
		})
	}
}

func TestAWebhookGetsTheTopCausesAndACountOfTheRest(t *testing.T) {
	var failures []*apiv1.Failure
	for i := range topGroups + 2 {
		failures = append(failures, failureOf(fmt.Sprint("team", i)))
	}
	body, err := finished(failures...).Body(config.Target{Webhook: webhook})
	require.NoError(t, err)
	var told event
	require.NoError(t, json.Unmarshal(body, &told))
	require.Len(t, told.Data.Groups, topGroups)
	assert.Equal(t, 2, told.Data.MoreGroups)
	assert.Len(t, told.Data.Teams, topGroups+2)
	assert.Equal(t, "https://mesh.example/runs/7/scenarios/3", told.Data.Groups[0].URL)
}

func TestSlackFindsNoMentionInAStep(t *testing.T) {
	failure := failureOf("bank")
	failure.Step = "<!channel> pays"
	body, err := finished(failure).Body(config.Target{Channel: "#ci"})
	require.NoError(t, err)
	var message object
	require.NoError(t, json.Unmarshal(body, &message))
	assert.Equal(t, "#ci", message["channel"])
	assert.Contains(t, message["text"], "Run 7 of sales failed")
	assert.Contains(t, fmt.Sprint(message), "&lt;!channel&gt; pays")
	assert.NotContains(t, fmt.Sprint(message), "<!channel>")
}

func TestATextIsCutOutsideEscapesAndLetters(t *testing.T) {
	assert.Equal(t, "a&amp;…", fitted("a&&", 8))
	assert.Equal(t, "caf…", fitted("cafés", 4))
}
