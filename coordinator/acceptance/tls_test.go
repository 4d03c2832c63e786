//go:build unix

package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestATeamWithTLSTakesStepsOnlyFromACertifiedCaller(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := testbed.NewCertificate(t)
	caller := testbed.NewCertificate(t)
	stranger := testbed.NewCertificate(t)
	w.probe("alpha", "STEPMESH_TLS_CERT="+server.Cert, "STEPMESH_TLS_KEY="+server.Key, "STEPMESH_TLS_CLIENT_CA="+caller.Cert)
	w.write("features/a.feature", "Feature: Test\nScenario: Journey\nGiven alpha books one\n")
	run := func(status int, authority, own testbed.Certificate) string {
		return w.mustRun(status, "env STEPMESH_TLS_CA="+authority.Cert+" STEPMESH_CLIENT_CERT="+own.Cert+" STEPMESH_CLIENT_KEY="+own.Key+
			" stepmesh run --team <alpha>").stderr.String()
	}

	assert.Contains(t, run(2, server, testbed.Certificate{}), "set STEPMESH_CLIENT_CERT")
	assert.Contains(t, run(2, stranger, caller), "unknown authority")
	run(2, server, stranger)
	assert.Empty(t, w.entries())
	run(0, server, caller)
	assert.Equal(t, []string{"alpha books one"}, w.entries())
}
