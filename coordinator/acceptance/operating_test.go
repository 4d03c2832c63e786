//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestTheScriptsCertificatesServeACoordinatorAndKeepTeamsFromEachOther(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "openssl")
	w := newWorld(t)
	for _, args := range []string{"server alpha 127.0.0.1", "server coordinator localhost", "caller laptop"} {
		w.mustRun(0, filepath.Join(testbed.Root(), "deploy", "certificate")+" keys "+args)
	}
	w.probe("alpha", "STEPMESH_TLS_CERT=keys/alpha.pem", "STEPMESH_TLS_KEY=keys/alpha.key", "STEPMESH_TLS_CLIENT_CA=keys/caller-ca.pem")
	w.write("features/a.feature", outline(1, "alpha books one"))
	w.env = append(w.env, "STEPMESH_TLS_CA=keys/server-ca.pem", "XDG_CONFIG_HOME="+w.path("config"))
	w.mustRun(2, "env STEPMESH_CLIENT_CERT=keys/alpha.pem STEPMESH_CLIENT_KEY=keys/alpha.key stepmesh run --team <alpha>")

	port := testbed.FixedPorts(t, 1)
	w.write("server.yaml", w.expand(fmt.Sprintf("teams: [<alpha>]\nlisten: 127.0.0.1:%d\nurl: https://localhost:%[1]d\ntls-cert: keys/coordinator.pem\ntls-key: keys/coordinator.key\n", port)))
	w.background = w.start("stepmesh serve --config server.yaml", "STEPMESH_CLIENT_CERT=keys/laptop.pem", "STEPMESH_CLIENT_KEY=keys/laptop.key")
	w.awaitText(&w.background.stdout, "Stepmesh is at")
	login := fmt.Sprintf(`sh -c 'echo %s | stepmesh login --user ada "%s"'`, password, invitationLink.FindString(w.background.stdout.String()))
	w.mustRun(0, login)
	assert.Contains(t, w.mustRun(2, login).stderr.String(), "the invitation has been used")
	w.env = append(w.env, fmt.Sprint("STEPMESH_SERVER=https://localhost:", port), "STEPMESH_PROJECT=shop")
	w.mustRun(0, "stepmesh push --create")
	w.mustRun(0, "stepmesh run")
	assert.Contains(t, w.mustRun(2, "env STEPMESH_TLS_CA= stepmesh runs").stderr.String(), "certificate")
	assert.NotContains(t, w.background.stderr.String(), "stepmesh_")
}

func TestMetricsAreExported(t *testing.T) {
	t.Parallel()
	var received buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&received, r.Body) }))
	defer collector.Close()
	w := newWorld(t)
	w.env = append(w.env, "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT="+collector.URL)
	w.shared("", "alpha")
	w.write("features/a.feature", outline(1, "after 10ms alpha books one"))
	w.mustRun(0, "stepmesh run")
	w.stopServer()
	manual := fromCheckout(t, "docs/operating.md")
	for _, name := range []string{"scenarios.ended", "scenarios.open", "step.duration", "wait.lateness", "api.duration"} {
		assert.Contains(t, received.String(), "stepmesh."+name)
		assert.Contains(t, manual, "stepmesh."+name)
	}
	for line := range strings.Lines(w.server.stderr.String()) {
		require.True(t, json.Valid([]byte(line)), line)
	}
}

func TestTheKubernetesExamplesConfigurationIsRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("stepmesh.yaml", fromCheckout(t, "deploy/kubernetes/stepmesh.yaml"))
	assert.Contains(t, w.mustRun(2, `stepmesh runs --database ""`).stderr.String(), "holds no record")
}
