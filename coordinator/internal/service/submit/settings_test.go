package submit

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func policy(t *testing.T) *Policy {
	t.Setenv("BANK_KEY", "the operator's key")
	file := filepath.Join(t.TempDir(), config.FileName)
	const configuration = "retry: 2\nparallel: 3\nmax-parallel: 10\nmax-wait: 1h\nparams: {tenant: acme, key: {env: BANK_KEY}}\n"
	require.NoError(t, os.WriteFile(file, []byte(configuration), 0o600))
	settings, err := config.Load(file)
	require.NoError(t, err)
	return &Policy{Settings: settings, Rules: environments.NewRules(settings)}
}

func TestGivenSettingsGoOverTheConfigurations(t *testing.T) {
	request, err := policy(t).NewRequest("shop", &apiv1.Settings{
		Retry: new(uint32(0)), StepTimeout: &durationpb.Duration{}, MaxWait: durationpb.New(duration.Day),
		Parameters: map[string]*stepv1.Parameter{"key": {Value: "another key"}},
	})
	require.NoError(t, err)
	run := request.Run
	assert.EqualValues(t, 3, run.GetParallel())
	assert.Zero(t, run.GetRetry(), "a 0 that is given counts")
	assert.Nil(t, run.GetStepTimeout())
	assert.Equal(t, time.Hour, request.MaxWait, "the operator's limit holds")
	assert.True(t, run.GetParameters()["key"].GetSecret(), "a secret stays one with another value")
	assert.Equal(t, "another key", run.GetParameters()["key"].GetValue())
	assert.Equal(t, []string{"tenant"}, run.GetConfiguredParameters())
}

func TestBadSettingsAreTheRequestsFault(t *testing.T) {
	for want, settings := range map[string]*apiv1.Settings{
		"this coordinator allows 10": {Parallel: 11},
		"has no environment":         {Environment: "live"},
		"from 0 to 10 years":         {TeamWait: durationpb.New(-time.Second)},
		"is not a time zone":         {TimeZone: "Mars/Olympus"},
		`label "two words"`:          {Labels: map[string]string{"two words": "v"}},
		"must be UTF-8":              {Parameters: map[string]*stepv1.Parameter{"p": {Value: "\xff"}}},
	} {
		_, err := policy(t).NewRequest("shop", settings)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, connect.CodeInvalidArgument, refusal.Code(err), want)
	}
}

func TestOwnSettingsReplaceThoseOfADefinition(t *testing.T) {
	merged := mergeSettings(
		&apiv1.Settings{Environment: "test", OnlyTeams: []string{"bank"}, StepTimeout: durationpb.New(time.Minute)},
		&apiv1.Settings{OnlyTeams: []string{"shop"}, StepTimeout: &durationpb.Duration{}})
	want := &apiv1.Settings{Environment: "test", OnlyTeams: []string{"shop"}, StepTimeout: &durationpb.Duration{}}
	assert.True(t, proto.Equal(want, merged), "%v", merged)
}
