package notify

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

func TestAnEmptySecretSendsNothingAstrayOrUnsigned(t *testing.T) {
	settings := &config.Settings{Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(settings.Dir, "blank"), []byte("\n"), 0o600))
	blank := config.Parameter{File: "blank"}
	url := config.Parameter{Value: "https://ci.example"}
	for _, target := range []config.Target{{Webhook: blank}, {Webhook: url, Secret: blank}, {Slack: blank}, {Token: blank}} {
		_, err := NewSender(target, settings)
		assert.EqualError(t, err, "blank is empty")
	}
}

func TestAPauseIsKeptForAnHourAtMost(t *testing.T) {
	for header, want := range map[string]time.Duration{"": 0, "-1": 0, "30": 30 * time.Second, "1798718146": time.Hour, "Fri, 31 Dec 9999 23:59:59 GMT": time.Hour} {
		assert.Equal(t, want, retryAfter(header), header)
	}
}
